#pragma once

#include <span>
#include <string_view>

#include "graph/graph.hpp"

namespace nnrun {

/// A row's outputs beside what they should be.
struct Comparison {
  Value output;
  Value target;           ///< A real for each output, or the index of a class
  bool has_gaps = false;  ///< Some targets are missing: NaN, or the class -1
  double huber_delta = 1;

  /// Output minus target; 0 where the target is missing.
  Value error() const;
  /// Of classes: 1 for the row's own.
  Value one_hot() const;
  /// Of classes: `loss`, or 0 where the row has none.
  Value unless_missing(Value loss) const;
};

struct Loss {
  std::string_view name;
  /// A loss for each target, which is 0 where the error is.
  Value (*of)(const Comparison& row);
  bool for_classes = false;
  /// The same for one number on the host. Null for classes.
  double (*of_numbers)(double output, double target, double huber_delta) = nullptr;
  bool needs_positive_outputs = false;
};

std::span<const Loss> all_losses();

}  // namespace nnrun
