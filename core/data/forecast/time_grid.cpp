#include "data/forecast/time_grid.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "data/calendar.hpp"
#include "data/clock.hpp"
#include "data/sampling.hpp"
#include "data/statistics.hpp"
#include "data/time_parts.hpp"

namespace nnrun {
namespace {

constexpr double day = seconds_in_a_day, week = 7 * day, month = 365.2425 / 12 * day;

date::year_month_day date_of(double time) {
  return date::sys_days(date::days(static_cast<int>(std::floor(time / day))));
}

double midnight_of(date::year_month_day it) {
  return day * date::sys_days(it).time_since_epoch().count();
}

/// The end of a month stays one.
double months_later(double time, int months) {
  const date::year_month_day from = date_of(time);
  const date::year_month to = from.year() / from.month() + date::months(months);
  const date::day last = (to / date::last).day();
  const bool is_last = from.day() == (from.year() / from.month() / date::last).day();
  return time - midnight_of(from) + midnight_of(to / (is_last ? last : std::min(from.day(), last)));
}

bool has_day(std::uint32_t weekdays, double time) {
  return (weekdays >> calendar_index(CalendarPart::weekday, time) & 1) != 0;
}

std::uint32_t usual_weekdays(std::span<const double> times) {
  std::array<std::size_t, 7> counts{};
  for (const double time : times) {
    if (!std::isnan(time)) ++counts.at(calendar_index(CalendarPart::weekday, time));
  }
  std::uint32_t weekdays = 0;
  for (std::size_t index = 0; index < counts.size(); ++index)
    weekdays |= 5 * counts[index] >= std::ranges::max(counts) ? 1U << index : 0;
  return weekdays;
}

/// Holes make steps of twice the length and more.
bool are_multiples(std::span<const double> lengths, double step) {
  const auto count = std::ranges::count_if(lengths, [&](double length) {
    return std::abs(length / step - std::max(std::round(length / step), 1.0)) <= 0.1;
  });
  return 10 * count >= 9 * std::ssize(lengths);
}

std::string number_text(double value) {
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{:.12g}", value);
}

/// "2024-03-05 14:30:00", and any fraction.
std::string full_text(double time) {
  const std::string text = date_text(time);
  return text.size() == 10 ? text + " 00:00:00" : text;
}

/// An ISO 8601 `model` passes on its separator, its precision and its offset from UTC.
std::string date_like(double time, std::string_view model) {
  const bool is_iso = model.size() >= 7 && model[4] == '-' &&
                      model.substr(0, 7).find_first_not_of("0123456789-") == model.npos &&
                      (model.size() == 7 || (model.size() >= 10 && model[7] == '-'));
  if (!is_iso) return model.find(':') != model.npos ? full_text(time) : date_text(time);
  const std::size_t end = std::min(model.find_first_not_of("0123456789:.", 11), model.size());
  const auto local = scan_time(model.substr(0, end)), exact = scan_time(model);
  std::string text = full_text(time + (local && exact ? local->seconds - exact->seconds : 0));
  if (model.size() > 10) text[10] = model[10];
  if (text.find_first_not_of("0:", std::max<std::size_t>(end, 11)) == text.npos)
    text.resize(std::min(end, text.size()));
  return text.append(model.substr(end));
}

}  // namespace

double TimeGrid::usual_length() const { return kind == Kind::months ? step * month : step; }

double TimeGrid::steps_between(double earlier, double later) const {
  const double steps = std::round((later - earlier) / usual_length());
  if (kind != Kind::working_days) return steps;
  double count = std::floor(steps / 7) * std::popcount(weekdays);
  for (int left = static_cast<int>(std::fmod(steps, 7)); left > 0; --left)
    count += has_day(weekdays, earlier + left * day) ? 1 : 0;
  return has_day(weekdays, later) ? count : 0;
}

double TimeGrid::after(double time, std::size_t steps) const {
  if (std::isnan(time)) return time;
  if (kind == Kind::months)
    return months_later(time, static_cast<int>(step * static_cast<double>(steps)));
  if (kind != Kind::working_days) return time + step * static_cast<double>(steps);
  const std::size_t each = std::popcount(weekdays), weeks = steps / each;
  time += week * static_cast<double>(weeks);
  for (steps %= each; steps > 0; steps -= has_day(weekdays, time) ? 1 : 0) time += day;
  return time;
}

std::vector<std::size_t> TimeGrid::seasons() const {
  std::vector<double> lengths;
  if (kind == Kind::seconds) lengths = {day / step, week / step, step == week ? 52.0 : 0};
  if (kind == Kind::months) lengths = {12 / step};
  if (kind == Kind::working_days) lengths = {static_cast<double>(std::popcount(weekdays))};
  std::vector<std::size_t> seasons;
  for (const double length : lengths) {
    if (length >= 2 && length < 1e6 && length == std::floor(length))
      seasons.push_back(static_cast<std::size_t>(length));
  }
  return seasons;
}

std::optional<TimeGrid> grid_of(std::vector<double> lengths, std::span<const double> times,
                                bool has_dates) {
  using enum TimeGrid::Kind;
  if (lengths.empty()) return TimeGrid{};
  const Sampling sampling = sampling_of(lengths, times);
  if (has_dates && sampling.kind == Sampling::Kind::working_days && sampling.step == day)
    return TimeGrid{working_days, day, usual_weekdays(times)};
  const double shortest = quantile(lengths, 0.05);
  const bool is_regular = sampling.kind == Sampling::Kind::regular;
  const double step = is_regular ? sampling.step : shortest;
  // Months differ in length, unlike steps of four weeks or of thirty days.
  if (const double count = std::round(step / month);
      has_dates && count >= 1 && std::abs(step - count * month) < 3 * day &&
      (count > 1 || !std::ranges::all_of(lengths, [&](double it) { return it == step; })) &&
      are_multiples(lengths, count * month) && (step != 4 * week || !is_regular))
    return TimeGrid{months, count};
  if (!is_regular && !are_multiples(lengths, step)) return std::nullopt;
  return TimeGrid{has_dates ? seconds : numbers, step};
}

std::optional<TimeNotation> convert_dates(std::span<double> times, bool is_number) {
  if (are_dates(times, is_number)) return TimeNotation{};
  const auto known = std::ranges::find_if_not(times, [](double it) { return std::isnan(it); });
  if (!is_number || known == times.end()) return std::nullopt;
  const std::size_t digits = number_text(*known).size();
  if (unpack_compact_dates(times)) {
    constexpr std::array units{day, 3600.0, 60.0, 1.0};
    for (double& time : times) {
      // Months count from the one before the year 0.
      time = digits > 6 || std::isnan(time)
                 ? time * units.at(std::max<std::size_t>(digits, 8) / 2 - 4)
                 : months_later(0, static_cast<int>(time) - 12 * 1970 - 1);
    }
    return TimeNotation{digits};
  }
  std::vector<double> seconds(times.begin(), times.end());
  for (double& time : seconds) time /= 1000;
  if (!are_dates(seconds, true)) return std::nullopt;
  std::ranges::copy(seconds, times.begin());
  return TimeNotation{.per_second = 1000};
}

std::vector<std::string> time_cells(double time, std::span<const std::string> known,
                                    const std::optional<TimeNotation>& notation, bool counts_days) {
  const auto is_text = [](const std::string& cell) { return kind_of(cell) == CellKind::date; };
  if (!notation) {
    return std::vector(known.size(),
                       is_text(known[0]) ? clock_text(std::fmod(time, day)) : number_text(time));
  }
  if (known.size() == 1 && is_text(known[0])) return {date_like(time, known[0])};
  const std::string text = full_text(time);
  std::string digits = text;
  std::erase_if(digits, [](char it) { return it < '0' || it > '9'; });
  if (known.size() == 1) {
    return {notation->digits > 0 ? digits.substr(0, notation->digits)
                                 : number_text(time * notation->per_second)};
  }

  const auto field = [&](std::size_t first, std::size_t size) {
    return std::to_string(std::stoi(digits.substr(first, size)));
  };
  std::vector<std::string> cells{field(0, 4), field(4, 2), field(6, 2)};
  if (is_text(known[0]) || known[0].size() == 8) {
    cells = {is_text(known[0]) ? text.substr(0, 10) : digits.substr(0, 8)};
  } else if (counts_days) {
    const double new_year = midnight_of(date_of(time).year() / 1 / 1);
    cells = {field(0, 4), number_text(std::floor((time - new_year) / day) + 1)};
  }
  if (is_text(known.back())) cells.push_back(text.substr(11));
  for (const std::size_t first : {8, 10, 12}) cells.push_back(field(first, 2));
  cells.resize(known.size());
  return cells;
}

}  // namespace nnrun
