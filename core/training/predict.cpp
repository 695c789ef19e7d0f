#include "training/predict.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "report/facts.hpp"
#include "training/answers.hpp"
#include "training/evaluator.hpp"

namespace nnrun {
namespace {

/// Says so where feedback has to carry the model's own outputs in place of measured ones.
void check_measured(const Model& model, const Query& query, bool one_step, Console& console) {
  const Network& network = model.network;
  int64_t gaps = 0;
  for (const Layer* layer : network.outputs()) {
    if (network.longest_delay_of(*layer) == 0) continue;
    for (int64_t unit = 0; unit < layer->size; ++unit) {
      const size_t column = layer->first_output.value_or(0) + unit;
      const std::string& name = model.schema.targets[column].name;
      if (one_step && std::ranges::count(query.absent_targets, name) > 0) {
        throw InputError("--one-step needs the measured outputs, and the data has no column \"{}\"",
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
  console.warn(fmt::format("{} lacks {}; the model's own are fed back in their place",
                           one_step ? "the data" : "the warm-up",
                           counted(gaps, "measured output")));
}

}  // namespace

std::vector<double> predict(const Model& model, Query& query, bool one_step, const Device& device,
                            Console& console) {
  const Network& network = model.network;
  if (one_step && !network.has_feedback()) {
    throw InputError("--one-step: the model has no feedback, so measured outputs change nothing");
  }
  if (model.schema.sequences && query.sequences.empty()) return {};
  check_measured(model, query, one_step, console);
  Workspace workspace = load_workspace(model, query, device);
  std::vector<double> outputs =
      Evaluator(Evaluation(model, query), workspace)
          .outputs(0, one_step ? FeedbackMode::open : FeedbackMode::closed);
  if (const auto place = find_blow_up(network, query.sequences, outputs)) {
    throw DivergenceError("the simulation blows up at {}: an output is no longer finite", *place);
  }
  if (model.schema.sequences)
    query.answerable = answered_rows(network, query.rows, query.sequences);
  return outputs;
}

}  // namespace nnrun
