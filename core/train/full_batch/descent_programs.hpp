#pragma once

#include "train/full_batch/descent.hpp"
#include "train/plan.hpp"

// The two programs of a `Descent`, and the reals that they exchange with the host.
namespace nnrun::descent {

inline constexpr const char* gradient = "gradient";
inline constexpr const char* direction = "direction";

/// From the host: these, and then the memory.
inline constexpr const char* orders = "descent.orders";
namespace order {
enum : int64_t { step, moves, is_start, loss, count };
}

inline constexpr const char* trial_measures = "descent.trial";
namespace trial {
enum : int64_t {
  loss,
  slope,
  gradient_square,
  slope_change,
  change_square,
  change_on_gradient,
  count
};
}

inline constexpr const char* turn_measures = "descent.turn";
namespace turn {
enum : int64_t { slope, direction_square, count };
}

/// Measures the point a step along the direction, and keeps its weights and gradient.
NamedProgram trial_program(const Plan& plan, const Descent& rule, Share share);
/// Moves there if so ordered, measures the next direction, and writes the epoch's result.
NamedProgram turn_program(const Plan& plan, const Descent& rule, Share share);

}  // namespace nnrun::descent
