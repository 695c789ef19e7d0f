#pragma once

#include "dynamics/record.hpp"

namespace nnrun::dynamics {

/// A linear state-space model in innovations form, for row vectors:
///
///     y = x C + u D + d
///     next x = x + x F + u G + g + (measured y - y) K
struct LinearModel {
  Dense f, g, state_bias, k;
  Dense c, d, output_bias;
};

/// A model with so many states that is stable, or at worst integrates. From x = 0, its observer
/// finds the state within the warm-up. It is the one that simulates the record best among several
/// subspace fits, or where the record is too short for any, one that predicts 0.
LinearModel identify(const Record& record, size_t states, size_t time_scale, size_t warmup);

}  // namespace nnrun::dynamics
