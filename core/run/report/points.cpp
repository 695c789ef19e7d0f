#include "run/report/points.hpp"

namespace nnrun {

Interval Interval::opened() const {
  if (is_empty()) return {0, 1};
  constexpr double tiny = 1e-290;
  const double size = std::max(std::abs(low), std::abs(high));
  if (span() > std::max(size * 1e-12, tiny)) return *this;
  const double margin = size > tiny ? size / 10 : 1;
  return {low - margin, high + margin};
}

double round_step(double size) {
  const double power = std::pow(10.0, std::floor(std::log10(size)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= size) return factor * power;
  }
  return 10 * power;
}

}  // namespace nnrun
