#pragma once

#include <span>

#include "run/evaluation.hpp"
#include "train/predict.hpp"

// A stored forecast model on new series.
namespace nnrun {

/// The `horizon` rows that follow each series' last measured target, with their time and sequence
/// columns. Sources that follow each other in time make one series. Of the options it takes
/// `interval` and `downcasts`.
Prediction forecast(const Model& model, std::span<const Source> sources, const TableSettings& table,
                    const PredictOptions& options, const Device& device, Observer& observer);

/// What `evaluate` does for such a model: it scores the forecasts from every origin.
Assessment evaluate_forecasts(const Model& model, std::span<const Source> sources,
                              const DataSettings& settings, bool downcasts, const Device& device,
                              Observer& observer);

}  // namespace nnrun
