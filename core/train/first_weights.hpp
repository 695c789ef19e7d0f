#pragma once

#include <vector>

#include "train/spec.hpp"

namespace nnrun {

/// The flat array that training starts from. Of the data, it sees the training rows alone.
std::vector<double> first_weights(const Spec& spec);

}  // namespace nnrun
