#pragma once

#include <map>

#include "cpu/writer.hpp"

namespace nnrun::cpu {

/// Writes a row group's sequential loop so that its products ask, as they go, for the rows of
/// history that a later iteration needs. The hardware doesn't foresee a walk backward in rows.
class Foresight {
 public:
  void add_history(int32_t buffer, const View& view, int axis);
  void add_patches(int64_t count) { patches_ += count; }

  void write_loop(Writer& writer, const sdk::Node& loop, const std::function<void()>& body) const;

 private:
  struct Row {
    Address first;
    int64_t bytes;
  };

  std::map<int32_t, Row> rows_;  ///< By buffer.
  int64_t patches_ = 0;
};

}  // namespace nnrun::cpu
