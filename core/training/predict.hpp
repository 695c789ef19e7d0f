#pragma once

#include <vector>

#include "backend/device.hpp"
#include "data/matrix.hpp"
#include "store/model.hpp"

namespace nnrun {

/// Rows x outputs for rows of scaled inputs: scaled targets, or the classes' probabilities.
std::vector<double> predict(const Model& model, const Matrix& inputs, const Device& device);

}  // namespace nnrun
