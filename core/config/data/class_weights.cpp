#include "config/data/class_weights.hpp"

#include <algorithm>
#include <numeric>

#include "config/per_target.hpp"
#include "data/categories.hpp"
#include "data/cells.hpp"
#include "data/encoder.hpp"

namespace nnrun {
namespace {

double row_weight(const Split& split, size_t row) {
  return split.weights.empty() ? 1 : split.weights.at(row, 0);
}

/// Each class gets the same share of the training rows' weight.
std::vector<double> balanced_weights(const Dataset& dataset) {
  std::vector<double> weights(dataset.schema.labels.size());
  for (size_t row = 0; const int32_t label : dataset.train.classes) {
    if (label >= 0) weights[label] += row_weight(dataset.train, row);
    ++row;
  }
  const double share =
      std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(weights.size());
  for (double& weight : weights) weight = weight > 0 ? share / weight : 1;
  return weights;
}

/// Empty where none is listed for this column.
std::vector<double> listed_weights(const DataSettings& settings, const Schema& schema) {
  const Setting<ClassWeights>& key = settings.class_weight;
  for (const auto& entry : key->listed) require_target(entry.first, key, settings, schema);
  const std::string& column = schema.targets.front().name;
  const auto* listed = entry_for(column, key->listed);
  if (listed == nullptr) return {};
  std::vector<double> weights(schema.labels.size(), 1);
  for (const auto& [label, weight] : *listed) {
    const std::optional<size_t> rank = match_categories({&label, 1}, schema.labels).front();
    if (rank) {
      weights[*rank] = weight;
    } else if (settings.other_targets.empty() || !key->listed.contains("")) {
      key.refuse_name(label, schema.labels);
    } else {
      key.refuse(fmt::format("column {} has no label {}; write {{ COLUMN = {{ {} = {} }} }}",
                             in_quotes(column), in_quotes(label), toml_string(label), weight));
    }
  }
  return weights;
}

}  // namespace

void weigh_classes(DataSettings& settings, Precision precision, Dataset& dataset) {
  Setting<ClassWeights>& key = settings.class_weight;
  if (dataset.schema.task != Task::classification) {
    return key.rule_out(
        "the targets are numbers; if they are classes, set data.task = "
        "\"classification\"");
  }
  const std::vector<double>& factors = dataset.class_weights =
      key->is_balanced ? balanced_weights(dataset) : listed_weights(settings, dataset.schema);
  if (factors.empty()) return;
  for (Split* split : {&dataset.train, &dataset.validation, &dataset.test}) {
    Matrix weights(precision, split->rows, 1);
    for (size_t row = 0; row < split->rows; ++row) {
      const int32_t label = split->classes[row];
      const bool is_weighed = split != &dataset.test && label >= 0 && label < std::ssize(factors);
      const double weight = row_weight(*split, row) * (is_weighed ? factors[label] : 1);
      if (weight > largest_in(precision)) key.refuse("a weight is too large for the precision");
      weights.set_row(row, {&weight, 1});
    }
    split->weights = weights;
  }
}

}  // namespace nnrun
