#pragma once

#include "run/report/metrics.hpp"

// The baselines of a series: its last value, which is a season of 1, and its last season.
namespace nnrun {

/// Of repeating that season from each of a forecast's origins.
Metrics measure_naive(const Scoring& scoring, size_t season);
/// Of 1 and the forecast's seasons, the one that does best on these rows.
size_t best_naive_season(const Scoring& scoring);

/// For sequences: one step ahead, of the last value or of a season that they show, whichever does
/// better. A step with neither gets the `constant`.
Metrics measure_naive_step(const Scoring& scoring, std::span<const double> constant);

}  // namespace nnrun
