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
                          const RowPlaces& places, Diagnostics& diagnostics, bool has_grid) {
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
  if (!tally) return;
  diagnostics.warnings.push_back(tally.describe(
      "row", has_grid ? "with a repeated time left out, or put on the next step if that has no row"
                      : "kept in place with a repeated time"));
}

void blank_repeated_hours(std::span<double> times, const Steps& steps, const RowPlaces& places,
                          Diagnostics& diagnostics) {
  constexpr double hour = 3600, day = seconds_in_a_day, year = 365.2425 * day;
  const auto is_change_of_clocks = [](double time, double step, double fall) {
    const double days = (time - year * std::floor(time / year)) / day;
    const bool is_in_season = (days > 40 && days < 125) || (days > 240 && days < 335);
    const bool is_at_night = std::fmod(time + hour, day) <= 5 * hour;
    return is_in_season && is_at_night && step < 1.5 * hour && fall < hour &&
           hour - fall < 1.5 * step;
  };
  struct Clock {
    double latest = NAN, step = NAN, changed_at = HUGE_VAL;
    double repeated = NAN;  ///< The time of the row above, while the hour is repeated
  };
  std::vector<Clock> clocks(steps.record_count);
  Tally changes;
  for (std::size_t row = 0; row < times.size(); ++row) {
    const double time = times[row];
    if (std::isnan(time)) continue;
    Clock& clock = clocks[steps.records[row]];
    // The newest row may come first.
    const double direction = std::copysign(1.0, clock.step);
    const double fall = (clock.latest - time) * direction;
    const bool goes_on = fall >= 0 && (time - clock.repeated) * direction > 0;
    if (goes_on || (fall >= 0 && std::abs(time - clock.changed_at) > year / 2 &&
                    is_change_of_clocks(time, std::abs(clock.step), fall))) {
      if (!goes_on) changes.add([&] { return places(row); });
      clock.changed_at = clock.repeated = std::exchange(times[row], NAN);
    } else {
      clock = {time, time - clock.latest, clock.changed_at};
    }
  }
  if (changes)
    diagnostics.notes.push_back(changes.describe("hour", "repeated as the clocks go back"));
}

}  // namespace nnrun
