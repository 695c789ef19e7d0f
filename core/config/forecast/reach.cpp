#include "config/forecast/reach.hpp"

#include <algorithm>
#include <cmath>

#include "base/facts.hpp"
#include "data/clock.hpp"
#include "data/evenly_spaced.hpp"
#include "data/forecast/seasons.hpp"

namespace nnrun {
namespace {

/// The median, by steps.
size_t median_length(std::span<const Sequence> training) {
  std::vector<size_t> lengths;
  size_t total = 0, sum = 0;
  for (const Sequence steps : training) total += lengths.emplace_back(steps.length);
  std::ranges::sort(lengths);
  for (const size_t length : lengths) {
    sum += length;
    if (2 * sum >= total) return length;
  }
  return 0;
}

/// A few series must each leave many origins beside a window. Many have them all together.
bool are_many(std::span<const Sequence> training) {
  constexpr size_t many = 30;
  return training.size() >= many;
}

/// The latest steps of a few series and targets.
std::vector<std::vector<double>> sample_of_series(const SeriesSet& set,
                                                  std::span<const Sequence> training,
                                                  std::span<const Limits> limits, size_t length) {
  constexpr size_t most_steps = 1 << 14, most_targets = 4;
  const size_t targets = std::min(set.width, most_targets);
  length = std::clamp<size_t>(length, 1, most_steps / targets);
  std::vector<std::vector<double>> sample;
  for (const Sequence steps : evenly_spaced(std::vector(training.begin(), training.end()),
                                            most_steps / targets / length)) {
    const size_t latest = std::min(steps.length, length);
    for (size_t target = 0; target < targets; ++target)
      sample.push_back(set.values({steps.end() - latest, latest}, target, limits));
  }
  return sample;
}

/// Those of the calendar, and those that the values show beside them.
std::vector<int64_t> usual_seasons(const SeriesSet& set, std::span<const Sequence> training,
                                   std::span<const Limits> limits, size_t length, size_t longest) {
  constexpr size_t longest_to_find = 750;
  std::vector<size_t> of_calendar = set.grid.seasons();
  const size_t room = are_many(training) ? length - 1 : length / 2;
  std::erase_if(of_calendar, [&](size_t season) { return season > std::min(longest, room); });
  std::vector<int64_t> seasons(of_calendar.begin(), of_calendar.end());
  for (const size_t found : find_seasons(sample_of_series(set, training, limits, length),
                                         std::min({longest, length / 2, longest_to_find}))) {
    const auto is_akin = [&](size_t it) { return it % found == 0 || found % it == 0; };
    if (std::ranges::any_of(of_calendar, is_akin)) break;
    seasons.push_back(static_cast<int64_t>(found));
  }
  std::ranges::sort(seasons);
  return seasons;
}

/// Long enough to average a season over its noise, and short enough to leave many origins.
size_t usual_history(const ForecastRule& rule, size_t length, size_t targets, bool has_many) {
  constexpr size_t fewest_steps = 32, cycles = 14, many_cells = 512, most_cycle_steps = 3000;
  const size_t shortest = rule.seasons.empty() ? 1 : rule.seasons.front();
  const size_t longest = rule.seasons.empty() ? 1 : rule.seasons.back();
  const size_t wanted = std::max({fewest_steps, 3 * rule.horizon, cycles * shortest, 4 * longest});
  const size_t cheap =
      std::max({many_cells / targets, fewest_steps, std::min(4 * shortest, most_cycle_steps)});
  // One long season already holds several short ones, and more would cost a short series too much.
  const size_t spare = has_many ? length : length / (rule.seasons.size() > 1 ? 8 : 2);
  const size_t history = std::min({wanted, cheap, spare, ForecastRule::most_steps});
  return std::max(history / longest, size_t{1}) * longest;
}

/// A part that hasn't come round a few times would stand for single days or months.
std::vector<CalendarPart> usual_calendar(const SeriesSet& set, std::span<const Sequence> training) {
  if (!set.grid.has_dates()) return {};
  double first = HUGE_VAL, last = -HUGE_VAL;
  for (const Sequence steps : training) {
    first = std::fmin(first, set.times[steps.first]);
    last = std::fmax(last, set.times[steps.last()]);
  }
  const double days = (last - first) / seconds_in_a_day;
  const double step = set.grid.usual_length() / seconds_in_a_day;
  std::vector<CalendarPart> parts;
  if (step < 1 && days >= 3) parts.push_back(CalendarPart::hour);
  if (step < 7 && days >= 20) parts.push_back(CalendarPart::weekday);
  if (step < 200 && days >= 700) parts.push_back(CalendarPart::month);
  return parts;
}

}  // namespace

ForecastRule choose_reach(const SeriesSet& set, std::span<const Sequence> training,
                          std::span<const Limits> limits, DataSettings& settings) {
  constexpr size_t longest_season = 2048;
  const size_t length = median_length(training);
  ForecastRule rule{.horizon = static_cast<size_t>(*settings.horizon),
                    .grid = set.grid,
                    .calendar = usual_calendar(set, training)};
  const size_t longest = std::ranges::max(training, {}, &Sequence::length).length;
  if (rule.horizon >= longest) {
    settings.horizon.refuse(fmt::format(
        "the longest series has {} to train on, and that must be more than the horizon of {}",
        counted(longest, "step"), rule.horizon));
  }
  if (!settings.seasons.is_set()) {
    settings.seasons.choose(usual_seasons(
        set, training, limits, length,
        settings.history.given() ? static_cast<size_t>(*settings.history) : longest_season));
  }
  rule.seasons.assign(settings.seasons->begin(), settings.seasons->end());
  std::ranges::sort(rule.seasons);
  rule.seasons.erase(std::ranges::unique(rule.seasons).begin(), rule.seasons.end());
  settings.history.choose(
      static_cast<int64_t>(usual_history(rule, length, set.width, are_many(training))));
  rule.history = static_cast<size_t>(*settings.history);
  return rule;
}

}  // namespace nnrun
