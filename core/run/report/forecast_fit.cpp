#include "run/report/forecast_fit.hpp"

#include <cmath>

#include "data/forecast/windows.hpp"

namespace nnrun {

Fit forecast_fit_of(const Scoring& scoring, std::span<const double> predictions, size_t target) {
  const ForecastOrigins& origins = *scoring.split.origins;
  const SeriesSet& set = *origins.set;
  const size_t horizon = scoring.schema.horizon(), width = scoring.schema.output_width();
  Schema schema = scoring.schema.of_files();
  schema.inputs.clear();
  schema.targets = {TargetColumn(schema.targets[target])};
  Split steps{.has_dates = set.grid.has_dates()};
  std::vector<double> values;
  const ForecastOrigin* last = nullptr;
  for (size_t row = 0; row < origins.list.size(); ++row) {
    const ForecastOrigin& origin = origins.list[row];
    const bool goes_on = last != nullptr && last->from == origin.from;
    if (!scoring.is_scored[row] || (goes_on && origin.step < last->step + horizon)) continue;
    if (!goes_on || origin.step > last->step + horizon) steps.sequences.push_back({steps.rows, 0});
    last = &origin;
    const bool is_forecast = has_history(*scoring.schema.forecast, set, origin, target);
    for (size_t ahead = 1; ahead <= horizon && origin.step + ahead < origin.end; ++ahead) {
      const double value = predictions[row * width + target * horizon + ahead - 1];
      values.push_back(is_forecast ? value : NAN);
      steps.measured.push_back(is_forecast ? origins.measured(row, target, ahead) : NAN);
      if (!set.times.empty()) steps.times.push_back(set.times[origin.step + ahead]);
      ++steps.sequences.back().length;
      ++steps.rows;
    }
  }
  Fit fit = fit_of({scoring.name, schema, steps, std::vector(steps.rows, true)}, values, 0);
  fit.horizon = horizon;
  return fit;
}

}  // namespace nnrun
