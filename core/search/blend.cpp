#include "search/blend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnrun::search {
namespace {

std::vector<double> shares_of(std::vector<double> counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& count : counts) count /= total;
  return counts;
}

/// For each of `all`, the error of the mean if it were taken once more than `counts` has it.
std::vector<double> errors_with_one_more(const OutOfFold& rows, std::span<const Predictions> all,
                                         const std::vector<double>& counts) {
  std::vector<double> errors;
  for (size_t place = 0; place < all.size(); ++place) {
    std::vector<double> more = counts;
    ++more[place];
    errors.push_back(rows.error(blended(all, shares_of(more))));
  }
  return errors;
}

}  // namespace

std::vector<size_t> best_team(const OutOfFold& rows, std::span<const Predictions> all, size_t size,
                              bool blends) {
  std::vector<size_t> team, rest(all.size());
  std::iota(rest.begin(), rest.end(), 0);
  std::vector<double> counts(all.size()), errors;
  while (team.size() < size && !rest.empty()) {
    if (blends || team.empty()) errors = errors_with_one_more(rows, all, counts);
    const auto best = std::ranges::min_element(rest, {}, [&](size_t it) { return errors[it]; });
    ++counts[team.emplace_back(*best)];
    rest.erase(best);
  }
  return team;
}

std::vector<double> blend_weights(const OutOfFold& rows, std::span<const Predictions> all) {
  constexpr int draws = 12;
  std::vector<double> counts(all.size()), best_counts;
  double least = HUGE_VAL;
  for (int draw = 0; draw < draws; ++draw) {
    const std::vector<double> errors = errors_with_one_more(rows, all, counts);
    const auto best = std::ranges::min_element(errors);
    ++counts[best - errors.begin()];
    if (draw > 0 && *best >= least) continue;
    least = *best;
    best_counts = counts;
  }
  return shares_of(best_counts);
}

std::vector<double> equal_weights(const OutOfFold& rows, std::span<const Predictions> all) {
  constexpr size_t most = 4;
  constexpr double margin = 1.1;
  std::vector<double> counts(all.size()), weights, alone;
  double least = HUGE_VAL;
  for (const size_t place : best_team(rows, all, most, false)) {
    ++counts[place];
    const Predictions mean = blended(all, shares_of(counts));
    const double error = rows.error(mean);
    least = std::min(least, error);
    // Any partner halves the error of a fold that has gone astray, which the model won't have.
    const std::vector<double> losses = rows.losses_of_folds(mean);
    if (alone.empty()) alone = losses;
    size_t worse = 0;
    for (size_t fold = 0; fold < losses.size(); ++fold)
      worse += losses[fold] > margin * margin * alone[fold] ? 1 : 0;
    if (error <= margin * least && 2 * worse <= losses.size()) weights = shares_of(counts);
  }
  return weights;
}

Predictions blended(std::span<const Predictions> all, std::span<const double> weights) {
  Predictions sum(all.front().size());
  for (size_t place = 0; place < all.size(); ++place) {
    for (size_t cell = 0; weights[place] != 0 && cell < sum.size(); ++cell)
      sum[cell] += weights[place] * all[place][cell];
  }
  return sum;
}

}  // namespace nnrun::search
