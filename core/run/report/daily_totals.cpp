#include "run/report/daily_totals.hpp"

#include <map>

#include "data/clock.hpp"
#include "data/statistics.hpp"

namespace nnrun {
double even_step(std::span<const double> dates) {
  std::vector<double> steps;
  for (size_t row = 1; row < std::min(dates.size(), steps_to_judge); ++row) {
    const double step = std::abs(dates[row] - dates[row - 1]);
    if (step > 0) steps.push_back(step);
  }
  if (steps.empty()) return 0;
  const double median = quantile(steps, 0.5);
  double sum = 0, count = 0;
  for (const double step : steps) {
    if (step > 4 * median) continue;
    sum += step;
    ++count;
  }
  const bool is_even = quantile(steps, 0.8) <= 2 * quantile(steps, 0.2);
  return is_even && median < 0.9 * seconds_in_a_day ? sum / count : 0;
}

int64_t day_of(double date) { return static_cast<int64_t>(std::floor(date / seconds_in_a_day)); }

DailyTotals daily_totals(std::span<const double> dates,
                         const std::function<std::optional<Point>(size_t)>& pair_of) {
  DailyTotals totals{.step = even_step(dates)};
  std::map<int64_t, DailyTotals::Day> days;
  DailyTotals::Day* day = nullptr;
  for (size_t row = 0; row < dates.size(); ++row) {
    // A row without a time goes with the one above.
    if (!std::isnan(dates[row])) {
      const int64_t number = day_of(dates[row]);
      if (day == nullptr || day->number != number) (day = &days[number])->number = number;
    }
    const std::optional<Point> pair = pair_of(row);
    if (!pair || day == nullptr) continue;
    ++day->rows;
    day->actual += pair->x;
    day->predicted += pair->y;
  }
  const double hours = totals.step > 0 ? totals.step / 3600 : 1;
  for (const auto& [number, own] : days) {
    if (own.rows > 0)
      totals.days.push_back({number, own.rows, own.actual * hours, own.predicted * hours});
  }
  return totals;
}

}  // namespace nnrun
