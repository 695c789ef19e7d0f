#include "run/importance/leaks.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "data/statistics.hpp"

namespace nnrun {
namespace {

struct Pair {
  double input, target;
};

/// Of the rows that have the target. A category counts as its place.
std::vector<Pair> pairs_of(const Schema& schema, size_t input, size_t target, const Query& query) {
  size_t first = 0;
  for (size_t i = 0; i < input; ++i) first += schema.inputs[i].stored_width();
  const InputColumn& column = schema.inputs[input];
  std::vector<Pair> pairs;
  for (size_t row = 0; row < query.rows; ++row) {
    Pair pair{query.inputs.at(row, first), query.measured[row * schema.targets.size() + target]};
    for (size_t place = 1; column.is_text() && place < column.stored_width(); ++place)
      pair.input += static_cast<double>(place + 1) * query.inputs.at(row, first + place);
    if (!std::isnan(pair.target)) pairs.push_back(pair);
  }
  return pairs;
}

/// The median, or the commonest class.
double best_guess(std::span<const Pair> pairs, bool has_classes) {
  std::vector<double> values;
  std::map<double, size_t> counts;
  for (const Pair& pair : pairs) {
    values.push_back(pair.target);
    if (has_classes) ++counts[pair.target];
  }
  if (!has_classes) return quantile(values, 0.5);
  return std::ranges::max_element(counts, {}, [](const auto& it) { return it.second; })->first;
}

/// `known` are sorted by their input.
bool predicts(std::span<const Pair> known, std::span<const Pair> asked, bool has_classes) {
  constexpr double fewest_misses = 3;
  const auto distance = [&](double a, double b) { return has_classes ? a != b : std::abs(a - b); };
  const double guess = best_guess(known, has_classes);
  double errors = 0, of_the_guess = 0, misses = 0;
  for (const auto [input, target] : asked) {
    auto nearest = std::ranges::lower_bound(known, input, {}, &Pair::input);
    if (nearest == known.end() ||
        (nearest != known.begin() && input - nearest[-1].input < nearest->input - input))
      --nearest;
    errors += distance(nearest->target, target);
    of_the_guess += distance(guess, target);
    misses += guess != target ? 1 : 0;
  }
  return misses >= fewest_misses && errors < (has_classes ? 0.04 : 0.12) * of_the_guess;
}

}  // namespace

std::vector<size_t> targets_given_away(const Schema& schema, size_t input, const Query& training,
                                       const Query& held_out) {
  constexpr size_t fewest_rows = 30;
  const bool has_classes = schema.task == Task::classification;
  std::vector<size_t> targets;
  for (size_t target = 0; target < schema.targets.size(); ++target) {
    std::vector<Pair> all = pairs_of(schema, input, target, training), even, odd;
    if (all.size() < fewest_rows) continue;
    for (size_t row = 0; row < all.size(); ++row) (row % 2 == 0 ? even : odd).push_back(all[row]);
    std::ranges::stable_sort(all, {}, &Pair::input);
    std::ranges::stable_sort(even, {}, &Pair::input);
    if (predicts(even, odd, has_classes) &&
        predicts(all, pairs_of(schema, input, target, held_out), has_classes))
      targets.push_back(target);
  }
  return targets;
}

}  // namespace nnrun
