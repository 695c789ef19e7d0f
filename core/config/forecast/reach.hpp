#pragma once

#include "data/forecast/rule.hpp"
#include "data/forecast/series.hpp"

namespace nnrun {

/// How far a window reaches: its horizon, seasons, history and calendar, by the `training` steps.
/// `choose`s those keys. The targets count as clipped to `limits`.
ForecastRule choose_reach(const SeriesSet& set, std::span<const Sequence> training,
                          std::span<const Limits> limits, DataSettings& settings);

}  // namespace nnrun
