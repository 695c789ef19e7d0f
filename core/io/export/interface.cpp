#include "io/export/interface.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/error.hpp"
#include "ir/catalog.hpp"

namespace nnrun::exporting {

Interface::Interface(const Model& model, std::string fingerprint_of_file, bool in_double,
                     std::optional<double> level)
    : fingerprint(std::move(fingerprint_of_file)),
      inputs(model.ensembles.front().schema.inputs),
      outputs(model.output_names()),
      predictions(std::ssize(outputs)),
      interval(level),
      has_classes(model.ensembles.front().schema.task == Task::classification),
      has_feedback(model.ensembles.front().network.has_feedback()),
      timing(model.ensembles.front().network.timing()),
      takes_steps(timing.warmup > 0),
      fills_missing(model.ensembles.front().schema.fills_missing()) {
  for (const char* end : {"_low", "_high"}) {
    for (int64_t target = 0; interval && target < predictions; ++target) {
      std::string name = outputs[target] + end;
      while (std::ranges::count(outputs, name) > 0) name += '_';
      outputs.push_back(std::move(name));
    }
  }
  if (const auto& rule = model.ensembles.front().schema.sequences) {
    max_hole = inputs.empty() ? 0 : rule->max_hole;
    sample_period = rule->step;
  }
  for (const Ensemble& ensemble : model.ensembles) {
    const Network& network = ensemble.network;
    if (has_classes && model.ensembles.size() > 1)
      label_columns.push_back({ensemble.schema.targets.front().name, ensemble.schema.labels});
    if (in_double || ensemble.type == Type::f64) type = Type::f64;
    takes_steps = takes_steps || network.takes_sequences() || network.has_taps();
    for (const auto& [input, run] : network.input_taps()) {
      latency = std::max(latency, run.count - 1 - run.oldest);
    }
    for (size_t column = 0; column < inputs.size(); ++column) {
      if (ensemble.schema.inputs[column].categories == inputs[column].categories) continue;
      // An index then counts in all of them.
      std::vector<std::string> all;
      std::ranges::set_union(inputs[column].categories, ensemble.schema.inputs[column].categories,
                             std::back_inserter(all));
      inputs[column].categories = std::move(all);
    }
  }
}

std::vector<ColumnRun> column_runs(const Schema& schema) {
  std::vector<ColumnRun> runs;
  for (int64_t column = 0, first = 0; const InputColumn& input : schema.inputs) {
    const auto width = static_cast<int64_t>(input.width());
    if (!input.is_plain() || runs.empty() || !runs.back().is_plain) {
      runs.push_back({column, first, 0, input.is_plain()});
    }
    runs.back().width += width;
    first += width;
    ++column;
  }
  return runs;
}

std::vector<double> category_indices(const InputColumn& own, const InputColumn& of_interface) {
  const std::vector<std::string>& all = of_interface.categories;
  std::vector<double> indices;
  indices.reserve(own.categories.size());
  for (const std::string& category : own.categories) {
    indices.push_back(static_cast<double>(std::ranges::lower_bound(all, category) - all.begin()));
  }
  return indices;
}

Bounds bounds_of(std::span<const TargetColumn> targets) {
  Bounds all;
  for (const TargetColumn& target : targets) {
    all.lows.push_back(target.bounds.low);
    all.highs.push_back(target.bounds.high);
  }
  for (std::vector<double>* side : {&all.lows, &all.highs}) {
    if (std::ranges::all_of(*side, [](double it) { return std::isinf(it); })) side->clear();
  }
  return all;
}

std::vector<double> means_of(std::span<const InputColumn> inputs) {
  std::vector<double> means(inputs.size());
  std::ranges::transform(inputs, means.begin(), &InputColumn::mean);
  return means;
}

double code_in(Type type, double code) {
  return type == Type::f32 ? static_cast<float>(std::clamp<double>(code, -FLT_MAX, FLT_MAX)) : code;
}

double finite_in(Type type, double value) {
  const double rounded = type == Type::f32 ? static_cast<float>(value) : value;
  if (std::isfinite(rounded)) return rounded;
  throw InputError("the model needs the number {}, which isn't finite in {}", value,
                   type_name(static_cast<uint32_t>(type)));
}

}  // namespace nnrun::exporting
