#pragma once

#include "optim/full_batch/descent.hpp"

namespace nnrun {

/// The next step of a search for the strong Wolfe conditions (Nocedal and Wright, Numerical
/// Optimization, algorithms 3.5 and 3.6), or nothing once it has ended. Where it can't meet them,
/// as at a kink, it ends on the best step that `lowers_enough`, if there is one.
std::optional<double> search_line(const LineStart& start, double first_step,
                                  std::span<const Trial> trials);

/// Armijo's condition, and a loss that is lower at all.
bool lowers_enough(const LineStart& start, const Trial& trial);

}  // namespace nnrun
