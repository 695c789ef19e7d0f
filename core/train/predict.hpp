#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "data/query.hpp"
#include "runtime/device.hpp"
#include "train/jacobian.hpp"
#include "train/model.hpp"
#include "train/observer.hpp"

namespace nnrun {

/// What one ensemble says of a query's rows.
struct EnsemblePredictions {
  Schema schema;
  std::vector<double> outputs;  ///< Rows x outputs: scaled targets, or the classes' probabilities
  bool has_spreads = false;
  std::vector<double> spreads;         ///< The members' standard deviation in each
  Jacobian jacobian;                   ///< If it was asked for
  std::optional<Intervals> intervals;  ///< Likewise
  /// Of a forecast's rows, so many in turn are the steps ahead, and each step has its own
  /// intervals.
  size_t horizon = 1;

  /// A target in the user's units, or a class's probability.
  double prediction(size_t row, size_t output) const {
    const double scaled = outputs[row * schema.output_width() + output];
    return schema.task == Task::regression ? schema.targets[output].prediction(scaled) : scaled;
  }
  Limits interval(size_t row, size_t target) const {
    return intervals->around(target * horizon + row % horizon, prediction(row, target),
                             schema.targets[target].bounds);
  }
};

/// Of a piece of the rows.
struct Prediction {
  Query query;  ///< Rows without a prediction, such as those of a warm-up, are not `is_predicted`
  std::vector<EnsemblePredictions> predictions;  ///< One for each ensemble
  std::vector<std::string> costs;      ///< With the last piece, the `DowncastCosts` of all
  std::vector<bool> is_outside_range;  ///< With intervals, for each row
};

struct PredictOptions {
  bool one_step = false;
  bool downcasts = false;  ///< Predict in f32. An f64 ensemble runs in both, to tell the difference
  std::optional<double> interval;  ///< Its level
  bool jacobian = false;
  bool scores = false;            ///< As in `QueryOptions`
  bool dates = false;             ///< Likewise
  std::vector<std::string> keep;  ///< Likewise
};

/// Tells an observer what there is to say of the data, and nothing twice.
class Remarks {
 public:
  explicit Remarks(Observer& observer) : observer_(observer) {}
  void pass_on(const Diagnostics& diagnostics);

 private:
  Observer& observer_;
  std::set<std::string> said_;
};

/// Reads the data for these columns.
using QueryLoader = std::function<QueryRows(const Schema&, const QueryOptions&)>;

/// Shows `visit` one piece of the rows after another, and at least one. Bad input is refused before
/// the first. It loads the data again only for an ensemble that scales its inputs otherwise than
/// the last. Feedback runs free after the warm-up, unless `one_step`. Throws DivergenceError where
/// a simulation blows up.
void predict(const Model& model, const QueryLoader& load, const PredictOptions& options,
             const Device& device, Observer& observer,
             const std::function<void(Prediction)>& visit);

}  // namespace nnrun
