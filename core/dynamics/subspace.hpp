#pragma once

#include <optional>

#include "dynamics/linear_model.hpp"

namespace nnrun::dynamics {

/// How far a subspace fit looks back and ahead: so many blocks of so many steps.
struct Horizon {
  size_t blocks, block;
};

struct SubspaceFit {
  LinearModel model;                ///< Without its observer, and perhaps unstable
  Dense state_noise, output_noise;  ///< Covariances, for one step
};

/// The states are the directions of the past that predict the most of the future outputs, given the
/// future inputs (N4SID; Van Overschee and De Moor, 1994). They are uncorrelated, with variance 1.
/// None where the record has too few steps.
std::optional<SubspaceFit> subspace_fit(const Record& record, size_t states, Horizon horizon);

}  // namespace nnrun::dynamics
