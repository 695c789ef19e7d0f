#include "search/load_mismatch.hpp"

#include <algorithm>
#include <cmath>

#include "nnrun/math.h"

namespace nnrun::search {

double load_mismatch(std::span<const double> predicted, std::span<const double> measured,
                     std::span<const double> row_weights) {
  // So that the others still rank candidates that all miss one load.
  constexpr double least_match = 1e-30;
  const size_t width = measured.size() / std::max<size_t>(row_weights.size(), 1);
  double logs = 0, count = 0;
  for (size_t load = 0; load < width; ++load) {
    double products = 0, errors = 0, energy = 0;
    for (size_t cell = load; cell < measured.size(); cell += width) {
      if (std::isnan(measured[cell])) continue;
      if (std::isnan(predicted[cell])) return HUGE_VAL;
      const double weight = row_weights[cell / width];
      const double ours = std::max(predicted[cell], 0.0), theirs = std::max(measured[cell], 0.0);
      products += weight * ours * theirs;
      errors += weight * (ours - theirs) * (ours - theirs);
      energy += weight * theirs;
    }
    if (energy == 0) continue;
    logs += nnrun_log_f64(std::max(products / (products + errors), least_match));
    ++count;
  }
  return count == 0 ? 1 : 1 - nnrun_exp_f64(logs / count);
}

}  // namespace nnrun::search
