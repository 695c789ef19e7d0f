#include "data/forecast/holes.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace nnrun {
namespace {

/// Of the values that aren't NaN.
struct Mean {
  double sum = 0, count = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    sum += value;
    ++count;
  }
  double value_or(double otherwise) const { return count > 0 ? sum / count : otherwise; }
};

/// The trend, which is level outside the measured steps, plus each phase's mean.
std::vector<double> usual_values(std::span<const double> window, std::size_t season) {
  Mean rise, overall;
  std::size_t first = window.size(), last = 0;
  for (std::size_t step = 0; step < window.size(); ++step) {
    if (std::isnan(window[step])) continue;
    first = std::min(first, step);
    last = step;
    if (season > 1 && step >= season) rise.add(window[step] - window[step - season]);
  }
  const double slope = rise.value_or(0) / static_cast<double>(season);
  std::vector<double> usual(window.size());
  std::vector<Mean> phases(season);
  for (std::size_t step = 0; step < window.size(); ++step) {
    usual[step] = slope * static_cast<double>(std::min(std::max(step, first), last));
    phases[step % season].add(window[step] - usual[step]);
    overall.add(window[step] - usual[step]);
  }
  for (std::size_t step = 0; step < window.size(); ++step)
    usual[step] += phases[step % season].value_or(overall.value_or(0));
  return usual;
}

double persistence_of(std::span<const double> residuals) {
  Mean products, squares;
  for (std::size_t step = 1; step < residuals.size(); ++step) {
    const double before = residuals[step - 1], now = residuals[step];
    products.add(before * now);
    squares.add((before * before + now * now) / 2);
  }
  return squares.sum > 0 ? std::clamp(products.sum / squares.sum, 0.0, 0.999) : 0;
}

}  // namespace

// The residuals are taken as a first-order autoregression, whose mean between two known values is
// a line where they persist, and soon 0 where they are noise.
void fill_holes(std::span<double> window, std::size_t season) {
  if (std::ranges::none_of(window, [](double it) { return std::isnan(it); })) return;
  const std::size_t size = window.size();
  const std::vector<double> usual = usual_values(window, season);
  std::vector<double> residuals(size), powers(size + 1, 1);
  for (std::size_t step = 0; step < size; ++step) residuals[step] = window[step] - usual[step];
  const double persistence = persistence_of(residuals);
  for (std::size_t lag = 1; lag <= size; ++lag) powers[lag] = powers[lag - 1] * persistence;

  for (std::size_t first = 0, end = 0; first < size; first = end + 1) {
    for (end = first; end < size && std::isnan(window[end]);) ++end;
    const double left = first > 0 ? residuals[first - 1] : 0,
                 right = end < size ? residuals[end] : 0;
    for (std::size_t step = first; step < end; ++step) {
      const double a = first > 0 ? powers[step + 1 - first] : 0;
      const double b = end < size ? powers[end - step] : 0;
      window[step] =
          usual[step] + (a * (1 - b * b) * left + b * (1 - a * a) * right) / (1 - a * a * b * b);
    }
  }
}

}  // namespace nnrun
