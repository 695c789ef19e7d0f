#include "train/interval_request.hpp"

#include <cmath>

#include "base/error.hpp"
#include "data/cells.hpp"
#include "data/training_range.hpp"

namespace nnrun {

void require_intervals(const Model& model, double level, bool one_step, Observer& observer) {
  if (!(level > 0 && level < 1))
    throw InputError("--interval {}: expected a level between 0 and 1, such as 0.9", level);
  if (one_step && model.ensembles.front().network.has_feedback())
    throw InputError("--interval: the model keeps the errors of its free run, not of --one-step");
  double highest = 1;
  for (const Ensemble& ensemble : model.ensembles) {
    if (ensemble.schema.task == Task::classification)
      throw InputError("--interval: the model predicts classes, which have --probabilities");
    if (ensemble.calibrations.empty()) {
      throw InputError(
          "--interval: the model has no held-out errors for {}, since it is of release 0.1 or "
          "imported, had fewer than {} rows in data.validation, or blew up on them. Train it again "
          "with such rows",
          in_quotes(ensemble.schema.targets.front().name), ErrorGroup::fewest_rows);
    }
    for (size_t target = 0; const Calibration& calibration : ensemble.calibrations) {
      const std::string& name = ensemble.schema.targets[target++].name;
      if (calibration.empty()) {
        observer.warn(fmt::format(
            "--interval: fewer than {} held-out rows had {}, so its interval is unbounded",
            ErrorGroup::fewest_rows, in_quotes(name)));
      } else {
        highest = std::min(highest, highest_calibrated_level(calibration));
      }
    }
  }
  if (level <= highest) return;
  observer.warn(fmt::format(
      "--interval {}: the held-out rows are enough for levels up to {:.5g}, and beyond that their "
      "errors are extrapolated",
      level, std::floor(highest * 1e4) / 1e4));
}

void add_intervals(const Ensemble& ensemble, double level, Prediction& piece) {
  piece.predictions.back().intervals.emplace(ensemble.calibrations, level);
  piece.is_outside_range.resize(piece.query.rows);
  mark_rows_outside_range(ensemble.schema, piece.query.inputs, piece.is_outside_range);
}

}  // namespace nnrun
