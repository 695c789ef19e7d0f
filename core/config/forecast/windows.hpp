#pragma once

#include <memory>

#include "config/job.hpp"
#include "data/fit.hpp"
#include "data/forecast/series.hpp"

namespace nnrun {

/// Without their values. Refuses times that keep to no grid.
std::shared_ptr<SeriesSet> series_of(const Table& table, const Timeline& timeline, const Job& job,
                                     Diagnostics& diagnostics);

struct SplitSeries {
  std::shared_ptr<const SeriesSet> set;
  std::span<const Part> parts;  ///< Of the table's rows
  const FittedSchema& fitted;
  const NamedColumns& known_ahead;
};

/// Gives the dataset windows in place of the table's rows. `choose`s the seasons and the history.
void cut_forecast_windows(const SplitSeries& series, Job& job, Dataset& dataset);

/// Deals the training windows into at most so many folds.
void deal_origins(Dataset& data, size_t folds);

}  // namespace nnrun
