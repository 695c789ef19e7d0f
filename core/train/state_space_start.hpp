#pragma once

#include <vector>

#include "train/spec.hpp"

namespace nnrun {

/// The first weights of a state-space model: the linear part and the observer from a subspace fit
/// to the training rows, and random hidden layers that have no effect yet.
std::vector<double> state_space_start(const Spec& spec);

}  // namespace nnrun
