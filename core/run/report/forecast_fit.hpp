#pragma once

#include "run/report/fit.hpp"

namespace nnrun {

/// `fit_of` one forecast after another, each made where the last one ends. `target` counts among
/// the files' targets.
Fit forecast_fit_of(const Scoring& scoring, std::span<const double> predictions, size_t target);

}  // namespace nnrun
