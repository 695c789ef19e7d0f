#include "train/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "train/interval_request.hpp"
#include "train/loading.hpp"
#include "train/outputs.hpp"

namespace nnrun {
namespace {

/// Those of a stretch's own rows that follow the warm-up, or its sequence's last.
Sequence rows_with_predictions(const Timing& timing, const Query& query, size_t index) {
  const Stretch stretch = query.stretch(index);
  const Sequence own = query.own_rows(index);
  const auto warmup = static_cast<size_t>(timing.warmup);
  size_t skipped = warmup - std::min(warmup, stretch.steps_before);
  if (timing.readout != Readout::step)
    skipped = std::max(skipped, own.length - (stretch.is_last ? 1 : 0));
  skipped = std::min(skipped, own.length);
  return {own.first + skipped, own.length - skipped};
}

void require_finite(const Network& network, const Query& query, std::span<const double> outputs) {
  const size_t width = network.output_width();
  for (size_t index = 0; index < query.sequences.size() && network.takes_sequences(); ++index) {
    const Sequence rows = rows_with_predictions(network.timing(), query, index);
    for (size_t row = rows.first; row < rows.end(); ++row) {
      if (are_finite(outputs.subspan(row * width, width))) continue;
      const Stretch stretch = query.stretch(index);
      throw DivergenceError(
          "the simulation blows up at {}: an output is no longer finite",
          step_text(network, stretch.steps_before + row - query.own_rows(index).first,
                    stretch.number));
    }
  }
}

/// A prediction at one of its bounds doesn't follow the inputs.
void flatten_at_bounds(EnsemblePredictions& predictions, size_t rows) {
  const Schema& schema = predictions.schema;
  const size_t width = schema.task == Task::regression ? schema.targets.size() : 0;
  for (size_t cell = 0; cell < rows * width; ++cell) {
    const size_t row = cell / width, target = cell % width;
    const double unbounded = schema.targets[target].scaling.undo(predictions.outputs[cell]);
    if (std::isfinite(unbounded) && predictions.prediction(row, target) != unbounded)
      std::ranges::fill(predictions.jacobian.of(row, target, width), 0);
  }
}

QueryOptions options_for(const Model& model, const Ensemble& ensemble,
                         const PredictOptions& options) {
  const Network& network = ensemble.network;
  const auto warmup = static_cast<size_t>(network.timing().warmup);
  QueryOptions how{.precision = ensemble.type == Type::f32 ? Precision::f32 : Precision::f64,
                   .measured_steps = options.one_step ? SIZE_MAX : warmup,
                   .has_feedback = network.has_feedback(),
                   .reach = Reach(),
                   .warmup = warmup,
                   .keep = options.keep,
                   .scores = options.scores,
                   .dates = options.dates};
  for (const Ensemble& each : model.ensembles) {
    const Reach own = reach_of(each.network);
    how.reach = {std::max(how.reach->past, own.past), std::max(how.reach->future, own.future)};
  }
  if (!std::ranges::all_of(model.ensembles, takes_steps, &Ensemble::network)) how.reach.reset();
  return how;
}

/// True if there are any such forecasts.
bool blank_without_history(const Query& query, EnsemblePredictions& predictions) {
  if (std::ranges::count(query.lacks_history, true) == 0) return false;
  const size_t horizon = predictions.schema.horizon();
  for (std::vector<double>* values : {&predictions.outputs, &predictions.spreads}) {
    for (size_t cell = 0; cell < values->size(); ++cell) {
      if (query.lacks_history[cell / horizon]) (*values)[cell] = NAN;
    }
  }
  return true;
}

}  // namespace

EnsemblePredictions EnsemblePredictor::predictions_for(Query& query, bool is_last) {
  const Network& network = ensemble_.network;
  EnsemblePredictions predictions{
      .schema = ensemble_.schema,
      .has_spreads = ensemble_.members.size() > 1 && ensemble_.shows_spread};
  const bool is_cut = !std::ranges::all_of(query.stretches, &Stretch::is_whole);
  // Without state a stepper is as fast, and serves for every piece.
  const bool steps_all = steps_all_ || (!network.takes_sequences() && ensemble_.schema.sequences &&
                                        (is_cut || stepper_));
  std::vector<size_t> stepped;
  std::vector<Sequence> whole;
  for (size_t index = 0; index < query.sequences.size(); ++index) {
    steps_all || !query.stretch(index).is_whole() ? stepped.push_back(index)
                                                  : whole.push_back(query.sequences[index]);
  }
  if (!whole.empty() && !is_cut) {
    evaluate(query, is_last || !keeps_sequences_, predictions);
  } else if (!whole.empty()) {
    evaluate(
        {.rows = query.rows, .inputs = query.inputs, .sequences = whole, .targets = query.targets},
        true, predictions);
  } else if (!steps_all && !ensemble_.schema.sequences) {
    evaluate(query, is_last, predictions);
  }
  predictions.outputs.resize(query.rows * network.output_width());
  if (steps_all || is_cut) {
    if (!stepper_) stepper_.emplace(ensemble_, device_, differentiates_);
    stepper_->run(query, stepped, predictions);
  }
  if (differentiates_) flatten_at_bounds(predictions, query.rows);
  if (!ensemble_.schema.sequences) return predictions;
  query.is_predicted.assign(query.rows, false);
  for (size_t index = 0; index < query.sequences.size(); ++index) {
    const Sequence rows = rows_with_predictions(network.timing(), query, index);
    for (size_t row = rows.first; row < rows.end(); ++row) query.is_predicted[row] = true;
  }
  return predictions;
}

void EnsemblePredictor::evaluate(const Query& query, bool is_last,
                                 EnsemblePredictions& predictions) {
  const bool is_new = !evaluator_;
  if (is_new) {
    workspace_.emplace(load_workspace(ensemble_, query, device_));
    evaluator_.emplace(Evaluation(ensemble_, query, device_.info().memory_bytes), *workspace_);
  } else {
    replace_inputs(*workspace_, query);
  }
  MemberMean mean(ensemble_.takes_median, predictions.has_spreads);
  for (const std::vector<double>& weights : ensemble_.members) {
    if (is_new || ensemble_.members.size() > 1) (*workspace_)[array::weights].write(weights);
    mean.add(evaluator_->outputs(0, mode_));
  }
  // Other targets' ensembles may need the room.
  if (is_last || workspace_->is_streamed() || (is_new && device_.room() < device_.bytes_held())) {
    evaluator_.reset();
    workspace_.reset();
  }
  predictions.spreads = mean.spreads();
  predictions.outputs = std::move(mean).means();
}

Predictor::Predictor(const Model& model, const PredictOptions& options, const Device& device,
                     Observer& observer, Arrival arrival)
    : model_(model),
      one_step_(options.one_step),
      interval_(options.interval),
      observer_(observer),
      arrival_(arrival) {
  if (interval_) require_intervals(model, *interval_, one_step_, observer);
  for (const Ensemble* last = nullptr; const Ensemble& ensemble : model.ensembles) {
    if (options.one_step && !ensemble.network.has_feedback())
      throw InputError("--one-step: the model has no feedback, so measured outputs change nothing");
    if (options.jacobian) require_jacobian(ensemble.network);
    if (last == nullptr || last->type != ensemble.type ||
        last->schema.inputs != ensemble.schema.inputs) {
      readings_.push_back({ensemble.schema, options_for(model, ensemble, options)});
      readings_.back().schema.targets = model.targets();
    }
    last = &ensemble;
    Stage& stage = stages_.emplace_back();
    stage.reading = readings_.size() - 1;
    stage.predictor.emplace(ensemble, device, options, arrival);
    if (options.downcasts && ensemble.type != Type::f32)
      stage.in_f32.emplace(stage.narrowed.emplace(downcast(ensemble)), device, options, arrival);
  }
}

Prediction Predictor::next(const std::function<Query(size_t)>& take, bool is_last) {
  Prediction piece;
  Matrix all_targets;
  for (size_t index = 0; const Ensemble& ensemble : model_.ensembles) {
    Stage& stage = stages_[index];
    if (index == 0 || stage.reading != stages_[index - 1].reading) {
      const std::vector<size_t> rows_before = std::move(piece.query.output_rows);
      piece.query = {};  // So that two are never held.
      piece.query = take(stage.reading);
      if (index > 0 && piece.query.output_rows != rows_before)
        throw InputError("the targets' networks find other rows or sequences in this data");
      all_targets = piece.query.targets;
    }
    if (model_.ensembles.size() > 1 && ensemble.network.has_feedback())
      piece.query.targets = all_targets.column(index);
    predict_with(ensemble, stage, is_last, piece);
    const bool has_blanks = blank_without_history(piece.query, piece.predictions.back());
    if (has_blanks && stage.unmeasured++ == 0) {
      observer_.warn(
          "a target that has no measured value in the data.history steps up to an origin has "
          "nothing to be forecast from, so its cells are empty");
    }
    if (interval_) add_intervals(ensemble, *interval_, piece);
    ++index;
  }
  return piece;
}

void Predictor::predict_with(const Ensemble& ensemble, Stage& stage, bool is_last,
                             Prediction& piece) {
  Query& query = piece.query;
  if (ensemble.network.has_feedback()) check_measured(ensemble, query, stage, is_last);
  piece.predictions.push_back(stage.predictor->predictions_for(query, is_last));
  require_finite(ensemble.network, query, piece.predictions.back().outputs);
  if (!stage.in_f32) return;

  Query narrow = downcast(query);
  EnsemblePredictions predictions = stage.in_f32->predictions_for(narrow, is_last);
  require_finite(ensemble.network, narrow, predictions.outputs);
  stage.costs.add(query, piece.predictions.back(), predictions);
  if (is_last)
    std::ranges::move(stage.costs.lines(ensemble.schema), std::back_inserter(piece.costs));
  piece.predictions.back() = std::move(predictions);
}

/// Says so where feedback has to carry the model's own outputs in place of measured ones.
void Predictor::check_measured(const Ensemble& ensemble, const Query& query, Stage& stage,
                               bool is_last) {
  const Network& network = ensemble.network;
  const size_t wanted = one_step_ ? SIZE_MAX : static_cast<size_t>(network.timing().warmup);
  const int64_t before = stage.unmeasured;
  for (const Layer* layer : network.outputs()) {
    if (!network.has_branch_outputs() && network.longest_delay_of(*layer) == 0) continue;
    for (int64_t unit = 0; unit < layer->size; ++unit) {
      const size_t column = layer->first_output.value_or(0) + unit;
      const std::string& name = ensemble.schema.targets[column].name;
      if (one_step_ && std::ranges::count(query.absent_targets, name) > 0) {
        throw InputError(
            "--one-step needs the measured outputs, and the data has no column \"{}\". In data "
            "without names they follow the inputs",
            name);
      }
      for (size_t index = 0; index < query.sequences.size(); ++index) {
        const Stretch stretch = query.stretch(index);
        const Sequence own = query.own_rows(index);
        const size_t steps = std::min(wanted - std::min(wanted, stretch.steps_before),
                                      own.length - (one_step_ && stretch.is_last ? 1 : 0));
        for (size_t step = 0; step < steps; ++step)
          stage.unmeasured += std::isnan(query.targets.at(own.first + step, column)) ? 1 : 0;
      }
    }
  }
  if (stage.unmeasured == 0 || (arrival_ == Arrival::live ? before > 0 : !is_last)) return;
  observer_.warn(fmt::format("{} lacks {}; the model's own are fed back in their place",
                             one_step_ ? "the data" : "the warm-up",
                             counted(stage.unmeasured, "measured output")));
}

}  // namespace nnrun
