#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "train/downcast.hpp"
#include "train/evaluator.hpp"
#include "train/stepper.hpp"

namespace nnrun {

/// How the rows come that a predictor is asked about.
enum class Arrival {
  in_pieces,  ///< Independent rows in no piece larger than the first
  again,      ///< The same rows or sequences each time, with other inputs
  live,       ///< A few at a time
};

/// One ensemble on a device. An `Evaluator` takes independent rows and whole sequences side by
/// side, and a `Stepper` takes the rest.
class EnsemblePredictor {
 public:
  /// The ensemble outlives it.
  EnsemblePredictor(const Ensemble& ensemble, Device device, const PredictOptions& options,
                    Arrival arrival)
      : ensemble_(ensemble),
        device_(std::move(device)),
        mode_(options.one_step ? FeedbackMode::open : FeedbackMode::closed),
        differentiates_(options.jacobian),
        steps_all_(options.jacobian || arrival == Arrival::live),
        keeps_sequences_(arrival == Arrival::again) {}

  /// It marks the rows that have none. A simulation may have blown up.
  EnsemblePredictions predictions_for(Query& query, bool is_last);

 private:
  void evaluate(const Query& query, bool is_last, EnsemblePredictions& predictions);

  const Ensemble& ensemble_;
  Device device_;
  FeedbackMode mode_;
  bool differentiates_, steps_all_, keeps_sequences_;
  std::optional<Workspace> workspace_;
  std::optional<Evaluator> evaluator_;
  std::optional<Stepper> stepper_;
};

/// Takes a model's ensembles through one piece of the rows after another.
class Predictor {
 public:
  /// The data as some ensembles need it. There are several only where those scale it otherwise.
  struct Reading {
    Schema schema;
    QueryOptions options;
  };

  /// The model and the observer outlive it. Refuses options that the model has no use for.
  Predictor(const Model& model, const PredictOptions& options, const Device& device,
            Observer& observer, Arrival arrival);

  const std::vector<Reading>& readings() const { return readings_; }
  /// `take` gives the next piece of a reading. Throws DivergenceError where a simulation blows up.
  Prediction next(const std::function<Query(size_t reading)>& take, bool is_last);

 private:
  struct Stage {
    size_t reading = 0;
    std::optional<Ensemble> narrowed;
    std::optional<EnsemblePredictor> predictor, in_f32;
    DowncastCosts costs;
    int64_t unmeasured = 0;  ///< Outputs that the data should have fed back
  };

  void predict_with(const Ensemble& ensemble, Stage& stage, bool is_last, Prediction& piece);
  void check_measured(const Ensemble& ensemble, const Query& query, Stage& stage, bool is_last);

  const Model& model_;
  bool one_step_;
  std::optional<double> interval_;
  Observer& observer_;
  Arrival arrival_;
  std::vector<Reading> readings_;
  std::deque<Stage> stages_;  ///< One for each ensemble
};

}  // namespace nnrun
