#pragma once

#include <string>
#include <vector>

#include "data/schema.hpp"
#include "io/matlab/mat_file.hpp"

namespace nnrun {

/// A sum of some values, each with a factor, and a constant.
struct AffineRow {
  struct Term {
    std::size_t column;
    double factor = 1;
  };

  std::vector<Term> terms;
  double constant = 0;
};

/// What the `processFcns` of a MATLAB network's input or output do: they scale each column, and
/// make the layers' rows of the scaled ones.
struct Processing {
  /// Refuses a function that isn't affine. `name` starts the messages.
  Processing(const MatFile& file, const MatObject& port, const std::string& name);

  std::vector<Scaling> scalings;  ///< A removed column has its constant value as its offset
  std::vector<bool> is_removed;
  std::vector<Limits> ranges;  ///< Of the training data
  std::vector<AffineRow> rows;
  bool is_mixed = false;  ///< Otherwise each row is one scaled column
};

/// Whole numbers from `low` to `high`. Otherwise `name` is refused as damaged.
std::vector<std::size_t> whole_numbers(const MatValue& value, std::size_t low, std::size_t high,
                                       const std::string& name);
/// Exactly one of those.
std::size_t one_whole_number(const MatValue& value, std::size_t low, std::size_t high,
                             const std::string& name);

}  // namespace nnrun
