#pragma once

#include <span>
#include <string_view>

#include "optim/full_batch/descent.hpp"
#include "optim/update_rule.hpp"

namespace nnrun {

/// It has a `rule`, or a `descent`, or else it is Levenberg-Marquardt.
struct Optimizer {
  std::string_view name;
  std::string_view alias;            ///< MATLAB's name for it
  const UpdateRule* rule = nullptr;  ///< It steps through batches
  const Descent* descent = nullptr;  ///< It searches along a direction, on all rows at once
  bool is_bayesian = false;

  bool is_least_squares() const { return rule == nullptr && descent == nullptr; }
};

std::span<const Optimizer> all_optimizers();

}  // namespace nnrun
