#pragma once

#include <vector>

#include "backend/device.hpp"
#include "data/query.hpp"
#include "report/console.hpp"
#include "store/model.hpp"

namespace nnrun {

/// Rows x outputs: scaled targets, or the classes' probabilities. Rows without an answer, such as
/// those of a warm-up, cease to be `answerable`. Feedback runs free after the warm-up, unless
/// `one_step`. Throws DivergenceError where a simulation blows up.
std::vector<double> predict(const Model& model, Query& query, bool one_step, const Device& device,
                            Console& console);

}  // namespace nnrun
