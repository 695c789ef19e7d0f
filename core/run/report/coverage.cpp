#include "run/report/coverage.hpp"

#include <cmath>

#include "run/report/findings.hpp"

namespace nnrun {
namespace {

/// A forecast's target has an output for each step ahead.
Coverage coverage_at(double level, const Scoring& scoring, std::span<const double> predictions,
                     size_t target, std::span<const Calibration> calibrations) {
  const TargetColumn& column = scoring.schema.file_targets()[target];
  const size_t horizon = scoring.schema.horizon(), first = target * horizon;
  const Intervals intervals(calibrations.subspan(first, horizon), level);
  Coverage coverage{column.name};
  for (size_t row = 0; row < scoring.split.rows; ++row) {
    for (size_t step = 0; step < horizon && scoring.is_scored[row]; ++step) {
      const double measured = scoring.measured(row, first + step);
      if (std::isnan(measured)) continue;
      const auto [low, high] = intervals.around(
          step, predictions[row * scoring.schema.targets.size() + first + step], column.bounds);
      ++coverage.rows;
      coverage.covered += low <= measured && measured <= high ? 1 : 0;
      coverage.mean_width += high - low;
    }
  }
  coverage.mean_width /= coverage.rows;
  return coverage;
}

}  // namespace

void add_coverage(std::vector<Coverage>& all, const Scoring& scoring,
                  std::span<const double> predictions, std::span<const Calibration> calibrations) {
  const size_t horizon = scoring.schema.horizon();
  for (size_t target = 0; target < calibrations.size() / horizon; ++target) {
    if (calibrations[target * horizon].empty()) continue;
    const auto at = [&](double level) {
      return coverage_at(level, scoring, predictions, target, calibrations);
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
