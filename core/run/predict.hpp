#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/query.hpp"
#include "report/console.hpp"
#include "report/predictions.hpp"
#include "runtime/device.hpp"
#include "store/model.hpp"

namespace nnrun {

/// Rows without an answer, such as those of a warm-up, cease to be `answerable`. Feedback runs free
/// after the warm-up, unless `one_step`. Throws DivergenceError where a simulation blows up.
EnsemblePredictions predict(const Ensemble& ensemble, Query& query, bool one_step,
                            const Device& device, Console& console);

struct Prediction {
  Query query;
  std::vector<EnsemblePredictions> answers;  ///< One for each ensemble
  std::vector<std::string> costs;            ///< The `downcast_costs` of those that were narrowed
};

struct PredictOptions {
  bool one_step = false;
  bool narrow = false;  ///< Answer in f32. An f64 ensemble runs in both, to tell the difference
};

/// Reads the data for these columns, and takes the targets of each sequence's first steps.
using QueryLoader = std::function<Query(const Schema&, Precision, size_t measured_steps)>;

/// It loads the data again only for an ensemble that scales its inputs otherwise than the last.
Prediction predict(const Model& model, const QueryLoader& load, PredictOptions options,
                   const Device& device, Console& console);

}  // namespace nnrun
