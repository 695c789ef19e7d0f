#include "data/clock.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "data/tally.hpp"
#include "data/time_column.hpp"

namespace nnrun {

bool are_dates(std::span<const double> times, bool is_number) {
  const auto known = std::ranges::find_if_not(times, [](double time) { return std::isnan(time); });
  if (known == times.end()) return false;
  if (!is_number) return *known < 0 || *known > seconds_in_a_day;
  std::vector<double> first(known, known + std::min<std::ptrdiff_t>(times.end() - known, 100));
  return std::ranges::none_of(times, [](double time) { return time < 6e8 || time > 4.2e9; }) &&
         !unpack_compact_dates(first);
}

void pass_midnight(std::span<double> times, const Steps& steps) {
  constexpr double day = seconds_in_a_day;
  if (std::ranges::any_of(times, [](double time) { return time < 0 || time > day; })) return;
  std::vector<double> passed(times.begin(), times.end());
  std::vector<double> latest(steps.record_count), midnight(steps.record_count);
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row])) continue;
    const std::uint32_t record = steps.records[row];
    const double fall = std::exchange(latest[record], times[row]) - times[row];
    if (fall > 0 && fall <= day / 2) return;
    if (fall > 0) midnight[record] += day;
    passed[row] += midnight[record];
  }
  std::ranges::copy(passed, times.begin());
}

void blank_repeated_times(std::span<double> times, bool is_number, const Steps& steps,
                          const RowPlaces& places, Diagnostics& diagnostics) {
  std::vector<double> latest(steps.record_count, NAN);
  std::vector<std::size_t> repeats;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (std::isnan(times[row])) continue;
    const double fall = latest[steps.records[row]] - times[row];
    if (repeats_a_time(fall, is_number)) {
      repeats.push_back(row);
      if (20 * repeats.size() > times.size()) return;
    } else {
      latest[steps.records[row]] = times[row];
    }
  }
  Tally tally;
  for (const std::size_t row : repeats) {
    times[row] = NAN;
    tally.add([&] { return places(row); });
  }
  if (tally)
    diagnostics.warnings.push_back(tally.describe("row", "kept in place with a repeated time"));
}

}  // namespace nnrun
