#pragma once

#include <map>
#include <vector>

#include "ir/program.hpp"

namespace nnrun {

/// Sums taken out of the loop over rows that a program ends with, to be written later, so that one
/// can be sent while the next is computed.
class OverlappedSums {
 public:
  /// Takes those into these buffers, if the instructions from `first` on end with such a loop.
  OverlappedSums(Program& program, size_t first, const std::vector<int32_t>& results);

  /// Writes the sum into this buffer, if it was taken out.
  void write(int32_t result) const;

 private:
  /// Gives each row a place of its own in a buffer that used to end with the row.
  void keep_for_all_rows(int32_t buffer, size_t loop, Axis row) const;

  Program& program_;
  int64_t rows_ = 0;
  std::multimap<int32_t, nnrun_instruction> sums_;
};

}  // namespace nnrun
