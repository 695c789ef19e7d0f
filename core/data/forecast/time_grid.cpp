#include "data/forecast/time_grid.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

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

constexpr double first_monday = 4 * day;
constexpr std::uint32_t last_day = 31;

/// Since the year 0.
int month_of(double time) {
  const date::year_month_day it = date_of(time);
  return 12 * static_cast<int>(it.year()) + static_cast<int>(static_cast<unsigned>(it.month())) - 1;
}

constexpr int usual_weeks = 52;

/// Since the year 0, in years of 52.
int week_of(double time) {
  const IsoWeek it = IsoWeek::of(time);
  return usual_weeks * it.year + std::min(it.week, usual_weeks) - 1;
}

double time_of_day(double time) { return time - day * std::floor(time / day); }

/// A day that each month has. A shorter month has its last instead.
struct MonthlyDay {
  std::uint32_t number;
  int roll = 0;  ///< The way that it moves off a weekend, unless it would leave the month

  double midnight_in(int months) const {
    const date::year_month own = date::year(0) / 1 + date::months(months);
    const date::sys_days usual = own / std::min(date::day(number), (own / date::last).day());
    for (const int way : {roll, -roll}) {
      date::sys_days it = usual;
      while (way != 0 && date::weekday(it).iso_encoding() > 5) it += date::days(way);
      if (date::year_month_day(it).month() == own.month()) return midnight_of(it);
    }
    return midnight_of(usual);
  }
  bool has(double time) const { return midnight_in(month_of(time)) == time - time_of_day(time); }
};

/// Of equally good ones the latest, so that the end of a month stays one.
MonthlyDay usual_day(std::span<const double> times) {
  MonthlyDay best{last_day};
  std::ptrdiff_t most = 0;
  for (const int roll : {0, -1, 1}) {
    for (MonthlyDay it{last_day, roll}; it.number > 0 && most < std::ssize(times); --it.number) {
      const auto count = std::ranges::count_if(times, [&](double time) { return it.has(time); });
      if (count > most) best = it;
      most = std::max(most, count);
    }
  }
  return best;
}

/// Since the first Monday. Within a day, a time may come a little early.
double step_number(double time, double step) {
  return std::floor((time - first_monday) / step + (step < day ? 0.25 : 0));
}

/// The latest slot up to a time, counted on through all weeks or months.
struct SlotPlace {
  double number;
  bool is_exact;
};

SlotPlace slot_of(const TimeGrid& grid, double time) {
  const auto count = static_cast<double>(grid.slots.size());
  if (grid.kind == TimeGrid::Kind::days_of_month) {
    const int months = month_of(time);
    SlotPlace place{count * months - 1, false};
    for (const std::uint32_t slot : grid.slots) {
      place.number += MonthlyDay{slot}.midnight_in(months) <= time ? 1 : 0;
      place.is_exact |= MonthlyDay{slot}.has(time);
    }
    return place;
  }
  const double number = step_number(time, grid.step), each = week / grid.step;
  const double weeks = std::floor(number / each), slot = number - weeks * each;
  const auto passed = std::ranges::upper_bound(grid.slots, slot) - grid.slots.begin();
  return {count * weeks + static_cast<double>(passed - 1),
          passed > 0 && grid.slots[passed - 1] == slot};
}

/// The steps of the week that have a fair share of the rows.
std::vector<std::uint32_t> usual_slots(std::span<const double> times, double step) {
  const double each = week / step;
  std::vector<std::size_t> counts(static_cast<std::size_t>(each));
  for (const double time : times) {
    const double number = step_number(time, step);
    if (std::abs(number) < 1e15)
      ++counts[static_cast<std::size_t>(number - each * std::floor(number / each))];
  }
  // Opening hours move with the seasons, and none of their rows is to be lost.
  const std::size_t fewest = step < day ? 1 : (std::ranges::max(counts) + 4) / 5;
  std::vector<std::uint32_t> slots;
  for (std::uint32_t slot = 0; slot < counts.size(); ++slot) {
    if (counts[slot] >= fewest) slots.push_back(slot);
  }
  return slots;
}

/// Where the rows of some three weeks or more leave out a part of each week, and fill the rest.
std::optional<TimeGrid> weekly_grid(std::span<const double> times, double step) {
  if (!TimeGrid::divides_a_week(step)) return std::nullopt;
  std::vector<double> numbers;
  for (const double time : times) {
    if (!std::isnan(time)) numbers.push_back(step_number(time, step));
  }
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  TimeGrid grid{TimeGrid::Kind::times_of_week, step, usual_slots(times, step)};
  const double span = numbers.back() - numbers.front();
  const double share = static_cast<double>(grid.slots.size()) * step / week;
  if (span * step < 18 * day || grid.slots.size() < 2 || share > 0.9 ||
      static_cast<double>(numbers.size()) < 0.7 * share * span)
    return std::nullopt;
  return grid;
}

/// Where nearly all rows fall on the same few days of each month.
std::optional<TimeGrid> monthly_grid(std::span<const double> times) {
  std::set<double> days;
  for (const double time : times) {
    if (!std::isnan(time)) days.insert(time - time_of_day(time));
  }
  std::array<std::ptrdiff_t, last_day + 1> counts{};
  for (MonthlyDay it{1}; it.number <= last_day; ++it.number)
    counts.at(it.number) = std::ranges::count_if(days, [&](double time) { return it.has(time); });
  const std::ptrdiff_t most = std::ranges::max(counts);
  TimeGrid grid{TimeGrid::Kind::days_of_month};
  for (std::uint32_t number = 1; number <= last_day; ++number) {
    if (3 * counts.at(number) < 2 * most) continue;
    // These are one day in February.
    if (!grid.slots.empty() && grid.slots.back() >= 28) grid.slots.pop_back();
    grid.slots.push_back(number);
  }
  const auto exact =
      std::ranges::count_if(days, [&](double time) { return slot_of(grid, time).is_exact; });
  if (most < 3 || grid.slots.size() < 2 || grid.slots.size() > 4 ||
      20 * exact < 19 * std::ssize(days))
    return std::nullopt;
  return grid;
}

/// Holes make steps of twice the length and more.
bool are_multiples(std::span<const double> lengths, double step, double slack = 0.1) {
  const auto count = std::ranges::count_if(lengths, [&](double length) {
    return std::abs(length / step - std::max(std::round(length / step), 1.0)) <= slack;
  });
  return 10 * count >= 9 * std::ssize(lengths);
}

/// Steps of unlike lengths that come round with the week or the month.
std::optional<TimeGrid> calendar_grid(std::span<const double> lengths,
                                      std::span<const double> times, const Sampling& sampling) {
  if (sampling.kind == Sampling::Kind::working_days && sampling.step == day)
    return TimeGrid{TimeGrid::Kind::times_of_week, day, usual_slots(times, day)};
  if (sampling.step < day)
    return are_multiples(lengths, sampling.step) ? weekly_grid(times, sampling.step) : std::nullopt;
  if (sampling.step > 20 * day || are_multiples(lengths, sampling.step, 0.05) ||
      !are_multiples(lengths, day))
    return std::nullopt;
  return sampling.step < week ? weekly_grid(times, day) : monthly_grid(times);
}

std::string number_text(double value) {
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{:.12g}", value);
}

/// With the letter that a `model` such as "Q1" or "W05" has, and then as many digits.
std::string count_like(int count, std::string_view model) {
  if (model.find_first_of("QqWw") != 0) return std::to_string(count);
  return fmt::format("{}{:0{}}", model[0], count, model.size() - 1);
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

bool TimeGrid::divides_a_week(double step) { return step >= 60 && std::fmod(day, step) == 0; }

double TimeGrid::usual_length() const {
  if (kind == Kind::days_of_month) return month / static_cast<double>(slots.size());
  if (kind != Kind::times_of_week) return kind == Kind::months ? step * month : step;
  std::vector<double> lengths{week - step * (slots.back() - slots.front())};
  for (std::size_t index = 1; index < slots.size(); ++index)
    lengths.push_back(step * (slots[index] - slots[index - 1]));
  std::ranges::sort(lengths);
  return lengths[(lengths.size() - 1) / 2];
}

double TimeGrid::steps_between(double earlier, double later) const {
  if (kind == Kind::weeks_of_year) return week_of(later) - week_of(earlier);
  if (slots.empty()) return std::round((later - earlier) / usual_length());
  const SlotPlace place = slot_of(*this, later);
  return place.is_exact ? place.number - slot_of(*this, earlier).number : 0;
}

double TimeGrid::after(double time, std::size_t steps) const {
  if (std::isnan(time) || steps == 0) return time;
  if (kind == Kind::months) {
    const int months = month_of(time) + static_cast<int>(step * static_cast<double>(steps));
    return usual_day({&time, 1}).midnight_in(months) + time_of_day(time);
  }
  if (kind == Kind::weeks_of_year) {
    const int weeks = week_of(time) + static_cast<int>(steps);
    return IsoWeek{weeks / usual_weeks, weeks % usual_weeks + 1}.monday() +
           (time - IsoWeek::of(time).monday());
  }
  if (slots.empty()) return time + step * static_cast<double>(steps);
  const auto count = static_cast<double>(slots.size());
  const double number = slot_of(*this, time).number + static_cast<double>(steps);
  const double rounds = std::floor(number / count);
  const std::uint32_t slot = slots.at(static_cast<std::size_t>(number - rounds * count));
  if (kind == Kind::days_of_month)
    return MonthlyDay{slot}.midnight_in(static_cast<int>(rounds)) + time_of_day(time);
  return time + rounds * week + (slot - step_number(time, step)) * step;
}

std::vector<double> TimeGrid::continuation(std::span<const double> latest,
                                           std::size_t steps) const {
  const double last = latest.back();
  std::vector<double> times(steps);
  if (kind != Kind::months) {
    for (std::size_t ahead = 0; double& time : times) time = after(last, ++ahead);
    return times;
  }
  const MonthlyDay usual = usual_day(latest);
  for (int months = month_of(last); double& time : times)
    time = usual.midnight_in(months += static_cast<int>(step)) + time_of_day(last);
  return times;
}

std::vector<std::size_t> TimeGrid::seasons() const {
  const auto count = static_cast<double>(slots.size());
  std::vector<double> lengths;
  if (kind == Kind::seconds) lengths = {day / step, week / step, step == week ? 52.0 : 0};
  if (kind == Kind::weeks_of_year) lengths = {usual_weeks};
  if (kind == Kind::months) lengths = {12 / step};
  if (kind == Kind::days_of_month) lengths = {count, 12 * count};
  if (kind == Kind::times_of_week) {
    // The day is a season where all open ones are as long.
    std::vector<double> days(7);
    for (const std::uint32_t slot : slots) ++days.at(static_cast<std::size_t>(slot * step / day));
    std::erase(days, 0);
    const bool are_alike = days.size() > 1 && std::ranges::min(days) == std::ranges::max(days);
    lengths = {are_alike ? days.front() : 0, count};
  }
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
  if (auto grid = has_dates ? calendar_grid(lengths, times, sampling) : std::nullopt) return grid;
  const double shortest = quantile(lengths, 0.05);
  const bool is_regular = sampling.kind == Sampling::Kind::regular;
  const double step = is_regular ? sampling.step : shortest;
  // Months differ in length, unlike steps of four weeks or of thirty days.
  if (const double count = std::round(step / month);
      has_dates && count >= 1 && std::abs(step - count * month) < 3 * day &&
      (count > 1 || !std::ranges::all_of(lengths, [&](double it) { return it == step; })) &&
      are_multiples(lengths, count * month) && (step != 4 * week || !is_regular))
    return TimeGrid{months, count};
  // A logger's clock may jitter, and a holiday may move a week's row by a day.
  const bool may_jitter = is_regular && !(has_dates && step >= day);
  if (!may_jitter && !are_multiples(lengths, step, is_regular ? 0.2 : 0.1)) return std::nullopt;
  return TimeGrid{has_dates ? seconds : numbers, step};
}

TimeGrid with_weeks_of_year(TimeGrid grid, std::span<const double> times) {
  if (grid.kind != TimeGrid::Kind::seconds || grid.step != week) return grid;
  double first = HUGE_VAL, last = -HUGE_VAL;
  for (const double time : times) {
    if (std::isnan(time)) continue;
    if (IsoWeek::of(time).week > usual_weeks) return grid;
    first = std::min(first, time);
    last = std::max(last, time);
  }
  if (grid.steps_between(first, last) > week_of(last) - week_of(first))
    grid.kind = TimeGrid::Kind::weeks_of_year;
  return grid;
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
                 : MonthlyDay{1}.midnight_in(static_cast<int>(time) - 1);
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
                                    const std::optional<TimeNotation>& notation, YearPart part) {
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
  } else if (part == YearPart::week) {
    const IsoWeek own = IsoWeek::of(time);
    cells = {std::to_string(own.year), count_like(own.week, known[1]),
             number_text(std::floor((time - own.monday()) / day) + 1)};
  } else if (part == YearPart::quarter) {
    cells = {field(0, 4), count_like(month_of(time) % 12 / 3 + 1, known[1])};
  } else if (part == YearPart::day) {
    const double new_year = midnight_of(date_of(time).year() / 1 / 1);
    cells = {field(0, 4), number_text(std::floor((time - new_year) / day) + 1)};
  }
  if (is_text(known.back())) cells.push_back(text.substr(11));
  for (const std::size_t first : {8, 10, 12}) cells.push_back(field(first, 2));
  cells.resize(known.size());
  return cells;
}

}  // namespace nnrun
