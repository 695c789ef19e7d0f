#include "run/report/coverage.hpp"

#include <cmath>

#include "run/report/findings.hpp"

namespace nnrun {
namespace {

Coverage coverage_at(double level, const Scoring& scoring, std::span<const double> predictions,
                     size_t target, const Calibration& calibration) {
  const TargetColumn& column = scoring.schema.targets[target];
  const Intervals intervals({&calibration, 1}, level);
  Coverage coverage{column.name};
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    const double measured = scoring.measured(row, target);
    if (!scoring.is_scored[row] || std::isnan(measured)) continue;
    const auto [low, high] = intervals.around(
        0, predictions[row * scoring.schema.targets.size() + target], column.bounds);
    ++coverage.rows;
    coverage.covered += low <= measured && measured <= high ? 1 : 0;
    coverage.mean_width += high - low;
  }
  coverage.mean_width /= coverage.rows;
  return coverage;
}

}  // namespace

void add_coverage(std::vector<Coverage>& all, const Scoring& scoring,
                  std::span<const double> predictions, std::span<const Calibration> calibrations) {
  for (size_t target = 0; target < calibrations.size(); ++target) {
    if (calibrations[target].empty()) continue;
    const auto at = [&](double level) {
      return coverage_at(level, scoring, predictions, target, calibrations[target]);
    };
    Coverage coverage = at(Coverage::level);
    if (coverage.rows == 0) continue;
    for (const double level : {0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.99}) {
      if (all.size() < Findings::most_fits)
        coverage.curve.push_back({level, at(level).covered / coverage.rows});
    }
    all.push_back(std::move(coverage));
  }
}

double covered_share(std::span<const Coverage> all) {
  double rows = 0, covered = 0;
  for (const Coverage& it : all) {
    rows += it.rows;
    covered += it.covered;
  }
  return covered / rows;
}

}  // namespace nnrun
