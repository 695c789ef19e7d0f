#include "data/sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "base/error.hpp"
#include "data/statistics.hpp"

namespace nnrun {
namespace {

/// Whether daily times, over three weeks or more, all but leave out a day of the week.
bool skips_weekdays(std::span<const double> times, double step) {
  if (step != 86400 && step != 1) return false;
  std::array<std::size_t, 7> counts{};
  double first = HUGE_VAL, last = -HUGE_VAL;
  for (const double time : times) {
    const double day = std::floor(time / step);
    if (!(std::abs(day) < 1e9)) continue;
    ++counts[static_cast<std::size_t>(day - 7 * std::floor(day / 7))];
    first = std::min(first, day);
    last = std::max(last, day);
  }
  const auto [rarest, commonest] = std::ranges::minmax(counts);
  return last - first >= 18 && commonest >= 3 && 5 * rarest < commonest;
}

}  // namespace

Sampling sampling_of(const Timeline& timeline, std::size_t rows) {
  return sampling_of(timeline.step_lengths({0, rows}), timeline.times().first(rows));
}

Sampling sampling_of(std::vector<double> steps, std::span<const double> times) {
  if (steps.empty()) return {};
  const auto bounded = [](double gap) { return std::min(gap, std::numeric_limits<double>::max()); };
  const double step = quantile(steps, 0.5);
  // A week, so that holidays beside a weekend are no gap either.
  if (skips_weekdays(times, step)) return {Sampling::Kind::working_days, step, 7.5 * step};
  const auto usual = std::ranges::count_if(
      steps, [&](double length) { return std::abs(length - step) <= 0.25 * step; });
  if (5 * usual >= 3 * std::ssize(steps))
    return {Sampling::Kind::regular, step, bounded(1.5 * step)};
  return {Sampling::Kind::uneven, step, bounded(4 * quantile(steps, 0.9))};
}

bool tells_series_apart(const TextColumn& key, std::span<const double> times) {
  std::set<std::pair<double, std::string_view>> seen;
  std::set<std::string_view> values;
  std::map<double, std::size_t> rows_at;
  std::size_t most_at_once = 0;
  for (std::size_t row = 0; row < key.cells.size(); ++row) {
    if (std::isnan(times[row])) continue;
    if (!seen.emplace(times[row], key.cells[row]).second) return false;
    values.insert(key.cells[row]);
    most_at_once = std::max(most_at_once, ++rows_at[times[row]]);
  }
  return most_at_once > 1 && values.size() <= 2 * most_at_once && 2 * values.size() <= seen.size();
}

void require_step(double step, const Timeline& timeline, std::span<const Sequence> files,
                  const RowPlaces& places, std::string_view whose) {
  for (const Sequence file : files) {
    if (file.length > 0)
      require_step(step, timeline.step_lengths(file), places.origin_of(file.first).file, whose);
  }
}

void require_step(double step, std::vector<double> lengths, std::string_view file,
                  std::string_view whose) {
  constexpr double slack = 1.12;  // From February to March
  if (step == 0 || lengths.size() < 3) return;
  if (quantile(lengths, 0.25) <= step * slack && step <= quantile(lengths, 0.75) * slack) return;
  throw InputError(
      "{}: its rows are {:.6g} apart in time, and {} are {:.6g} apart (seconds, for dates). Taps "
      "and state count rows, so resample it to that rate",
      file, quantile(lengths, 0.5), whose, step);
}

}  // namespace nnrun
