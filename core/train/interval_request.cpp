#include "train/interval_request.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/cells.hpp"
#include "data/forecast/rule.hpp"
#include "data/training_range.hpp"

namespace nnrun {
namespace {

/// A window's norm is there to follow a level beyond the training rows. Only far beyond them are
/// the held-out errors no guide.
Schema with_room_for_trends(const Ensemble& ensemble) {
  Schema schema = ensemble.schema;
  const auto normalizes = [](const Layer& it) {
    return it.window && it.window->kind != WindowNorm::Kind::none;
  };
  if (std::ranges::none_of(ensemble.network.layers(), normalizes)) return schema;
  const size_t cells = schema.forecast->history * schema.forecast->targets.size();
  for (InputColumn& input : std::span(schema.inputs).first(cells)) {
    const double room = 2 * (input.high - input.low);
    input.low -= room;
    input.high += room;
  }
  return schema;
}

}  // namespace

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
      if (ensemble.schema.forecast) {
        throw InputError(
            "--interval: the model has no held-out errors, since fewer than {} of its forecasts "
            "could be checked in training. Train it again on a longer series",
            ErrorGroup::fewest_rows);
      }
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
  const auto mark = [&](const Schema& schema) {
    mark_rows_outside_range(schema, piece.query.inputs, piece.is_outside_range);
  };
  ensemble.schema.forecast ? mark(with_room_for_trends(ensemble)) : mark(ensemble.schema);
}

}  // namespace nnrun
