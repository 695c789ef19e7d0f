#include "config/forecast/sizes.hpp"

#include <algorithm>
#include <cmath>

#include "data/forecast/windows.hpp"

namespace nnrun {
namespace {

struct SeriesMoments {
  double count = 0, mean = 0, squares = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
};

}  // namespace

SeriesSizes::SeriesSizes(const SeriesSet& set, std::span<const Sequence> training,
                         std::span<const TargetColumn> targets, std::span<const Limits> limits) {
  // The sizes' squares, and the weights, must stay within f32.
  constexpr double widest_ratio = 64, least_variance = 1e-18;
  std::map<size_t, std::vector<SeriesMoments>> all;
  for (const Sequence steps : training) {
    const auto series = std::ranges::upper_bound(set.series, steps.first, {}, &Sequence::first) - 1;
    std::vector<SeriesMoments>& own = all.try_emplace(series->first, set.width).first->second;
    for (size_t target = 0; target < set.width; ++target) {
      for (const double value : set.values(steps, target, limits))
        own[target].add(value / targets[target].scaling.divisor);
    }
  }
  double smallest = HUGE_VAL, largest = 0, inverses = 0;
  for (const auto& [first, own] : all) {
    double variance = 0, mean_square = 0;
    for (const SeriesMoments& it : own) {
      variance += it.squares / std::max(it.count, 1.0);
      mean_square += it.squares / std::max(it.count, 1.0) + it.mean * it.mean;
    }
    if (!(mean_square > 0)) continue;
    smallest = std::min(smallest, mean_square);
    largest = std::max(largest, mean_square);
    // A series that has hardly moved yet mustn't outweigh all others once it does.
    variance = std::max({variance, 1e-4 * mean_square, least_variance});
    inverses += 1 / (variances_[first] = variance);
  }
  if (inverses > 0) unit_ = static_cast<double>(variances_.size()) / inverses;
  differ_ = largest > widest_ratio * smallest;
}

void SeriesSizes::scale_about_zero(std::span<TargetColumn> targets) const {
  for (TargetColumn& it : targets) it.scaling = {0, it.scaling.divisor * std::sqrt(unit_)};
}

void SeriesSizes::weigh(Split& split) const {
  if (variances_.size() < 2) return;
  split.weights = Matrix(split.inputs.precision(), split.rows, 1);
  for (size_t row = 0; const ForecastOrigin& origin : split.origins->list) {
    // One that training hasn't seen, or only at 0, counts as an average one.
    const auto own = variances_.find(origin.first);
    const double weight = std::min(unit_ / (own == variances_.end() ? 1 : own->second),
                                   static_cast<double>(variances_.size()));
    split.weights.set_row(row++, {&weight, 1});
  }
}

}  // namespace nnrun
