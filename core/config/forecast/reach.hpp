#pragma once

#include "data/forecast/rule.hpp"
#include "data/forecast/series.hpp"

namespace nnrun {

/// How far a window reaches: its horizon, seasons, history and calendar, by the `training` steps.
/// `choose`s those keys.
ForecastRule choose_reach(const SeriesSet& set, std::span<const Sequence> training,
                          const Schema& files, DataSettings& settings);

}  // namespace nnrun
