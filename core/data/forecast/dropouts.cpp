#include "data/forecast/dropouts.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace nnrun {
namespace {

/// Two dropouts in a row leave the median of so many alone, and a third is a new level.
constexpr std::size_t neighbourhood = 5;

std::vector<double> measured_above(double zero, std::span<const double> values) {
  std::vector<double> heights;
  for (const double value : values) {
    if (value > zero) heights.push_back(value - zero);
  }
  return heights;
}

double median_from(std::span<const double> values, std::size_t first) {
  std::array<double, neighbourhood> run{};
  std::ranges::copy(values.subspan(first, neighbourhood), run.begin());
  std::ranges::nth_element(run, run.begin() + neighbourhood / 2);
  return run[neighbourhood / 2];
}

}  // namespace

double dropout_share_of(std::span<const double> values) {
  constexpr double margin = 4;
  const std::vector<double> heights = measured_above(0, values);
  std::vector<double> lows;
  for (std::size_t first = 0; first + neighbourhood <= heights.size(); ++first) {
    lows.push_back(std::ranges::min(std::span(heights).subspan(first, neighbourhood)) /
                   median_from(heights, first));
  }
  // Each low is in that many runs.
  const std::size_t rare = neighbourhood * std::max<std::size_t>(heights.size() / 200, 2);
  if (lows.size() <= rare) return 1 / margin;
  std::ranges::nth_element(lows, lows.begin() + static_cast<std::ptrdiff_t>(rare));
  return lows[rare] / margin;
}

void blank_dropouts(std::span<double> values, double share, double zero) {
  const std::vector<double> heights = measured_above(zero, values);
  if (heights.empty()) return;
  const double safe = heights.size() < neighbourhood ? 0 : share * std::ranges::max(heights);
  for (std::size_t index = 0; double& value : values) {
    if (!(value > zero)) {
      value = NAN;
      continue;
    }
    const std::size_t centred = index - std::min(index, neighbourhood / 2);
    if (const double height = heights[index++];
        height < safe &&
        height < share * median_from(heights, std::min(centred, heights.size() - neighbourhood)))
      value = NAN;
  }
}

}  // namespace nnrun
