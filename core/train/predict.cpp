#include "train/predict.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/facts.hpp"
#include "base/float_environment.hpp"
#include "train/downcast.hpp"
#include "train/evaluator.hpp"
#include "train/loading.hpp"
#include "train/outputs.hpp"

namespace nnrun {
namespace {

/// Says so where feedback has to carry the model's own outputs in place of measured ones.
void check_measured(const Ensemble& model, const Query& query, bool one_step, Observer& observer) {
  const Network& network = model.network;
  int64_t gaps = 0;
  for (const Layer* layer : network.outputs()) {
    if (network.longest_delay_of(*layer) == 0) continue;
    for (int64_t unit = 0; unit < layer->size; ++unit) {
      const size_t column = layer->first_output.value_or(0) + unit;
      const std::string& name = model.schema.targets[column].name;
      if (one_step && std::ranges::count(query.absent_targets, name) > 0) {
        throw InputError(
            "--one-step needs the measured outputs, and the data has no column \"{}\". In data "
            "without names they follow the inputs",
            name);
      }
      for (const Sequence& sequence : query.sequences) {
        const size_t steps = one_step ? sequence.length - 1 : network.timing().warmup;
        for (size_t step = 0; step < std::min(steps, sequence.length); ++step) {
          gaps += std::isnan(query.targets.at(sequence.first + step, column)) ? 1 : 0;
        }
      }
    }
  }
  if (gaps == 0) return;
  observer.warn(fmt::format("{} lacks {}; the model's own are fed back in their place",
                            one_step ? "the data" : "the warm-up",
                            counted(gaps, "measured output")));
}

size_t measured_steps_of(const Network& network, bool one_step) {
  if (!network.has_feedback()) return 0;
  return one_step ? SIZE_MAX : static_cast<size_t>(network.timing().warmup);
}

EnsemblePredictions answers_to(const Ensemble& ensemble, Query& query, bool one_step,
                               const Device& device) {
  const Network& network = ensemble.network;
  EnsemblePredictions answers{.schema = ensemble.schema,
                              .has_spreads = ensemble.members.size() > 1};
  if (ensemble.schema.sequences && query.sequences.empty()) return answers;
  const auto claim = device.claim();
  Workspace workspace = load_workspace(ensemble, query, device);
  const Evaluator evaluator(Evaluation(ensemble, query, device.info().memory_bytes), workspace);
  MemberMean mean(answers.has_spreads);
  for (const std::vector<double>& weights : ensemble.members) {
    workspace[array::weights].write(weights);
    mean.add(evaluator.outputs(0, one_step ? FeedbackMode::open : FeedbackMode::closed));
  }
  answers.spreads = mean.spreads();
  answers.outputs = std::move(mean).means();
  if (const auto place = find_blow_up(network, {answers.outputs, query.sequences})) {
    throw DivergenceError("the simulation blows up at {}: an output is no longer finite", *place);
  }
  if (ensemble.schema.sequences) {
    query.answerable = answered_rows(network, query.rows, query.sequences);
  }
  return answers;
}

}  // namespace

EnsemblePredictions predict(const Ensemble& ensemble, Query& query, bool one_step,
                            const Device& device, Observer& observer) {
  const DefaultFloatEnvironment environment;
  if (one_step && !ensemble.network.has_feedback()) {
    throw InputError("--one-step: the model has no feedback, so measured outputs change nothing");
  }
  if (!query.sequences.empty()) check_measured(ensemble, query, one_step, observer);
  return answers_to(ensemble, query, one_step, device);
}

Prediction predict(const Model& model, const QueryLoader& load, PredictOptions options,
                   const Device& device, Observer& observer) {
  const DefaultFloatEnvironment environment;
  const bool one_step = options.one_step;
  Prediction prediction;
  Query& query = prediction.query;
  const Ensemble* loaded_for = nullptr;
  Matrix all_targets;
  for (const Ensemble& ensemble : model.ensembles) {
    if (loaded_for == nullptr || loaded_for->type != ensemble.type ||
        loaded_for->schema.inputs != ensemble.schema.inputs) {
      Schema schema = ensemble.schema;
      schema.targets = model.targets();
      query = load(schema, ensemble.type == Type::f32 ? Precision::f32 : Precision::f64,
                   measured_steps_of(ensemble.network, one_step));
      all_targets = query.targets;
      loaded_for = &ensemble;
    }
    if (model.ensembles.size() > 1 && ensemble.network.has_feedback()) {
      query.targets = all_targets.column(prediction.answers.size());
    }
    prediction.answers.push_back(predict(ensemble, query, one_step, device, observer));
    if (!options.narrow || ensemble.type == Type::f32) continue;
    Query in_f32 = downcast(query);
    EnsemblePredictions answers = answers_to(downcast(ensemble), in_f32, one_step, device);
    std::ranges::move(downcast_costs(query, prediction.answers.back(), answers),
                      std::back_inserter(prediction.costs));
    prediction.answers.back() = std::move(answers);
  }
  return prediction;
}

}  // namespace nnrun
