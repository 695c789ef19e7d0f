#include "data/sequence_targets.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

struct Prediction {
  std::vector<double> values;
  std::vector<std::size_t> rows;  ///< The latest that gave each value
  double weight = 0;
};

std::string spelled(const RawColumns& targets, std::size_t column, double value) {
  if (!targets.columns()[column].is_text) return fmt::format("{}", value);
  return in_quotes(targets.words(column)[static_cast<std::size_t>(value)]);
}

std::vector<Prediction> read_predictions(const Table& data,
                                         std::span<const std::uint32_t> stretch_of,
                                         std::size_t stretches) {
  const std::size_t width = data.roles.targets.size();
  std::vector<Prediction> predictions(
      stretches, {std::vector(width, absent), std::vector<std::size_t>(width)});
  data.targets.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    if (!data.has_target[row]) return;
    Prediction& prediction = predictions[stretch_of[row]];
    if (!data.weights.empty()) prediction.weight = data.weights[row];
    for (std::size_t i = 0; i < width; ++i) {
      if (std::isnan(values[i])) continue;
      if (!std::isnan(prediction.values[i]) && prediction.values[i] != values[i]) {
        throw InputError(
            "{}: column {} has {}, but {} at {} in the same sequence, and model.readout gives one "
            "prediction for a sequence",
            data.places(row), in_quotes(data.roles.targets[i].name),
            spelled(data.targets, i, values[i]), spelled(data.targets, i, prediction.values[i]),
            data.places(prediction.rows[i]));
      }
      prediction.values[i] = values[i];
      prediction.rows[i] = row;
    }
  });
  return predictions;
}

}  // namespace

void gather_sequence_targets(Table& data, const Timeline& timeline, Diagnostics& diagnostics) {
  const std::vector<Sequence>& stretches = timeline.stretches();
  std::vector<std::uint32_t> stretch_of(data.rows());
  for (std::uint32_t i = 0; i < stretches.size(); ++i) {
    for (const std::uint32_t row : timeline.rows_of(stretches[i])) stretch_of[row] = i;
  }
  const std::vector<Prediction> predictions = read_predictions(data, stretch_of, stretches.size());

  Tally without_target;
  data.has_target.assign(data.rows(), false);
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const auto rows = timeline.rows_of(stretches[i]);
    if (std::ranges::all_of(predictions[i].values,
                            [](double value) { return std::isnan(value); })) {
      without_target.add([&] { return data.places(rows[0]); });
      for (const std::uint32_t row : rows) data.steps.usable[row] = false;
    }
    for (const Sequence run : timeline.usable_runs(stretches[i])) {
      const std::uint32_t last = timeline.rows_of(run).back();
      data.has_target[last] = true;
      if (!data.weights.empty()) data.weights[last] = predictions[i].weight;
    }
  }
  if (without_target)
    diagnostics.warnings.push_back(
        without_target.describe("sequence", "without a target left out"));

  const std::vector<double> none(data.roles.targets.size(), absent);
  RowStore store(none.size());
  for (std::size_t row = 0; row < data.rows(); ++row) {
    store.append(data.has_target[row] ? predictions[stretch_of[row]].values : none);
  }
  data.targets.replace_rows(std::move(store));
}

}  // namespace nnrun
