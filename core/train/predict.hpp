#pragma once

#include <functional>
#include <string>
#include <vector>

#include "data/query.hpp"
#include "runtime/device.hpp"
#include "train/model.hpp"
#include "train/observer.hpp"

namespace nnrun {

/// What one ensemble says of a query's rows.
struct EnsemblePredictions {
  Schema schema;
  std::vector<double> outputs;  ///< Rows x outputs: scaled targets, or the classes' probabilities
  bool has_spreads = false;
  std::vector<double> spreads;  ///< The members' standard deviation in each

  /// A target in the user's units, or a class's probability.
  double answer(size_t row, size_t output) const {
    const double scaled = outputs[row * schema.output_width() + output];
    return schema.task == Task::regression ? schema.targets[output].scaling.undo(scaled) : scaled;
  }
};

/// Rows without an answer, such as those of a warm-up, cease to be `answerable`. Feedback runs free
/// after the warm-up, unless `one_step`. Throws DivergenceError where a simulation blows up.
EnsemblePredictions predict(const Ensemble& ensemble, Query& query, bool one_step,
                            const Device& device, Observer& observer);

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
                   const Device& device, Observer& observer);

}  // namespace nnrun
