#include "report/metrics.hpp"

#include <algorithm>
#include <cmath>

namespace nnrun {
namespace {

struct Errors {
  double count = 0, squares = 0, sizes = 0;

  void add(double error) {
    ++count;
    squares += error * error;
    sizes += std::abs(error);
  }
  Scores scores() const { return {{"rmse", std::sqrt(squares / count)}, {"mae", sizes / count}}; }
};

void score_numbers(Metrics& metrics, const Schema& schema, const Split& split,
                   std::span<const double> outputs) {
  Errors overall;
  std::vector<Errors> each(schema.targets.size());
  for (size_t cell = 0; cell < outputs.size(); ++cell) {
    if (std::isnan(split.measured[cell])) continue;
    const size_t target = cell % each.size();
    const double error = schema.targets[target].scaling.undo(outputs[cell]) - split.measured[cell];
    overall.add(error);
    each[target].add(error);
  }
  metrics.overall = overall.scores();
  for (size_t target = 0; target < each.size(); ++target) {
    metrics.per_target.emplace_back(schema.targets[target].name, each[target].scores());
  }
}

void score_classes(Metrics& metrics, const Schema& schema, const Split& split,
                   std::span<const double> outputs) {
  const size_t width = schema.labels.size();
  double right = 0;
  for (size_t row = 0; row < split.rows; ++row) {
    const auto own = outputs.subspan(row * width, width);
    if (!std::isnan(own[0]) && std::cmp_equal(likeliest_class(own), split.classes[row])) ++right;
  }
  metrics.overall = {{"accuracy", right / static_cast<double>(split.rows)}};
  metrics.per_target = {{schema.targets.front().name, metrics.overall}};
}

}  // namespace

Metrics measure(std::string name, const Schema& schema, const Split& split,
                std::span<const double> outputs) {
  Metrics metrics{std::move(name), split.rows};
  (schema.task == Task::regression ? score_numbers : score_classes)(metrics, schema, split,
                                                                    outputs);
  return metrics;
}

size_t likeliest_class(std::span<const double> probabilities) {
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

}  // namespace nnrun
