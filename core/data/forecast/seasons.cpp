#include "data/forecast/seasons.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nnrun {
namespace {

/// The classical decomposition of one series: a moving average over a period, each phase's mean of
/// what that leaves, and a remainder.
class Decomposition {
 public:
  explicit Decomposition(const std::vector<double>& values) : values_(values) {
    for (const double value : values) {
      sums_.push_back(sums_.back() + (std::isnan(value) ? 0 : value));
      counts_.push_back(counts_.back() + (std::isnan(value) ? 0 : 1));
    }
  }

  /// An analysis of variance, in units of the series' own.
  struct Variance {
    double between = 0, between_freedom = 0, within = 0, within_freedom = 0;
    double neighbours = 0;  ///< The products of successive remainders

    /// By how many deviations the F statistic exceeds chance. A smooth remainder, such as a random
    /// walk's, has fewer degrees of freedom. Thousands of short series count as a few, since they
    /// would make the least bias of the detrending significant.
    double significance(std::size_t period) const {
      if (within_freedom < 4 || between_freedom < 1) return 0;
      const double noise = std::max(within / within_freedom, 1e-6 * between / between_freedom);
      const double smoothness = within > 0 ? std::clamp(neighbours / within, 0.0, 0.9) : 0;
      const double share = (1 - smoothness * smoothness) / (1 + smoothness * smoothness);
      const double freedom =
          std::min(between_freedom, std::max(4 * static_cast<double>(period), 128.0));
      const double spread = 2 / std::max(share * freedom, 1.0) + 2 / (share * within_freedom);
      return noise > 0 ? (between / between_freedom / noise - 1) / std::sqrt(spread) : 0;
    }
  };

  /// Returns each phase's mean.
  std::vector<double> add_to(Variance& all, std::size_t period) const {
    std::vector<double> means(period), counts(period);
    double total = 0, count = 0;
    for_each_detrended(period, [&](std::size_t phase, double value) {
      means[phase] += value;
      total += value;
      ++counts[phase];
      ++count;
    });
    const auto phases = static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0.0));
    if (count < 1.5 * static_cast<double>(period)) return std::vector<double>(period);
    double between = 0, within = 0, neighbours = 0, last = 0;
    for (std::size_t phase = 0; phase < period; ++phase) {
      means[phase] = counts[phase] > 0 ? means[phase] / counts[phase] - total / count : 0;
      between += counts[phase] * means[phase] * means[phase];
    }
    for_each_detrended(period, [&](std::size_t phase, double value) {
      const double remainder = value - total / count - means[phase];
      within += remainder * remainder;
      neighbours += remainder * std::exchange(last, remainder);
    });
    // Less than this is the rounding of a straight line.
    if (const double unit = (between + within) / count; unit > 1e-18 * size_squared()) {
      all = {all.between + between / unit, all.between_freedom + phases - 1,
             all.within + within / unit, all.within_freedom + count - phases,
             all.neighbours + neighbours / unit};
    }
    return means;
  }

 private:
  double size_squared() const {
    const double mean = sums_.back() / counts_.back();
    return mean * mean;
  }

  void for_each_detrended(std::size_t period, const auto& visit) const {
    for (std::size_t first = 0, phase = period / 2; first + period <= values_.size(); ++first) {
      const std::size_t end = first + period;
      if (const double value = values_[first + period / 2]; !std::isnan(value))
        visit(phase, value - (sums_[end] - sums_[first]) / (counts_[end] - counts_[first]));
      if (++phase == period) phase = 0;
    }
  }

  const std::vector<double>& values_;
  std::vector<double> sums_{0}, counts_{0};  ///< Of the measured values before each step
};

}  // namespace

std::vector<std::size_t> find_seasons(std::vector<std::vector<double>> series,
                                      std::size_t longest) {
  constexpr double least_significance = 8;
  std::vector<std::size_t> seasons;
  while (seasons.size() < 2) {
    const std::vector<Decomposition> parts(series.begin(), series.end());
    std::size_t best = 0;
    double highest = least_significance;
    for (std::size_t period = 2; period <= longest; ++period) {
      Decomposition::Variance variance;
      for (const Decomposition& part : parts) part.add_to(variance, period);
      // A multiple of a period must do clearly better, since it has all that the period has.
      const double margin = best > 0 && period % best == 0 ? 1.5 : 1;
      if (const double own = variance.significance(period); own > margin * highest) {
        highest = own;
        best = period;
      }
    }
    if (best == 0 || (!seasons.empty() && seasons.front() % best == 0)) break;
    seasons.push_back(best);
    for (std::size_t index = 0; std::vector<double> & values : series) {
      Decomposition::Variance ignored;
      const std::vector<double> means = parts[index++].add_to(ignored, best);
      for (std::size_t step = 0; step < values.size(); ++step) values[step] -= means[step % best];
    }
  }
  return seasons;
}

}  // namespace nnrun
