#include "data/time_parts.hpp"

#include <date/date.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "data/cells.hpp"
#include "data/clock.hpp"
#include "data/times.hpp"

namespace nnrun {
namespace {

/// Takes cells from the front.
class Parts {
 public:
  explicit Parts(std::span<const std::string> cells) : cells_(cells) {}

  std::optional<std::string> time(YearPart part) {
    const std::optional<std::string> day = at_text() ? take() : calendar_day(part);
    const std::optional<std::string> clock = at_text() ? take() : time_of_day();
    if (!day || !clock || !is_valid_ || !cells_.empty()) return std::nullopt;
    return *day + ' ' + *clock;
  }

 private:
  bool at_text() const { return !cells_.empty() && kind_of(cells_[0]) == CellKind::date; }
  std::string take() { return std::exchange(cells_, cells_.subspan(1))[0]; }

  /// It may have a letter in front, as "Q1" has.
  double number(double low, double high, std::string_view letters = "") {
    if (cells_.empty()) return low;
    std::string cell = take();
    if (cell.find_first_of(letters) == 0) cell.erase(0, 1);
    const double value = parse_number(cell, '.').value_or(parse_number(cell, ',').value_or(NAN));
    is_valid_ &= value >= low && value <= high;
    return is_valid_ ? value : low;
  }

  int whole(int low, int high, std::string_view letters = "") {
    const double value = number(low, high, letters);
    is_valid_ &= value == std::floor(value);
    return static_cast<int>(value);
  }

  std::optional<std::string> calendar_day(YearPart part) {
    int year = whole(0, 9999'12'31), month = 1, day = 1;
    const bool is_whole_date = year > 9999;
    if (is_whole_date) {
      std::tie(year, month, day) = std::tuple(year / 10'000, year / 100 % 100, year % 100);
    } else if (part == YearPart::month) {
      month = whole(1, 12);
      day = whole(1, 31);
    } else if (part == YearPart::quarter) {
      month = 3 * whole(1, 4, "Qq") - 2;
    }
    if (year < 100) year += year < 69 ? 2000 : 1900;
    if (part == YearPart::week && !is_whole_date) return day_in_week_of(year);
    const date::year_month_day named = date::year(year) / month / day;
    if (!named.ok()) return std::nullopt;
    const int later = part == YearPart::day ? whole(1, named.year().is_leap() ? 366 : 365) - 1 : 0;
    return date_text(seconds_in_a_day * (date::sys_days(named).time_since_epoch().count() + later));
  }

  std::optional<std::string> day_in_week_of(int year) {
    const double monday = IsoWeek{year, whole(1, 53, "Ww")}.monday();
    if (IsoWeek::of(monday).year != year) return std::nullopt;
    return date_text(monday + seconds_in_a_day * (whole(1, 7) - 1));
  }

  std::optional<std::string> time_of_day() {
    double seconds = 3600 * number(0, 24);
    seconds += 60 * number(0, 60);
    seconds += number(0, 61);
    return seconds <= seconds_in_a_day ? std::optional(clock_text(seconds)) : std::nullopt;
  }

  std::span<const std::string> cells_;
  bool is_valid_ = true;
};

}  // namespace

std::string date_text(double seconds) {
  constexpr double year_1 = -62'135'596'800, year_10000 = 253'402'300'800;
  if (std::isnan(seconds)) return "";
  if (seconds < year_1 || seconds >= year_10000) return fmt::format("{}", seconds);
  const double days = std::floor(seconds / seconds_in_a_day);
  const double rest = std::round((seconds - days * seconds_in_a_day) * 1e6) / 1e6;
  const date::year_month_day day{date::sys_days(date::days(static_cast<int>(days)))};
  return fmt::format("{:04}-{:02}-{:02}{}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()),
                     rest > 0 ? ' ' + clock_text(rest) : "");
}

std::string clock_text(double seconds) {
  constexpr long long billion = 1'000'000'000;
  const long long ticks = std::llround(seconds * 1e9), whole = ticks / billion;
  std::string text = fmt::format("{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  if (ticks % billion == 0) return text;
  text += fmt::format(".{:09}", ticks % billion);
  return text.erase(text.find_last_not_of('0') + 1);
}

IsoWeek IsoWeek::of(double seconds) {
  const date::sys_days day(date::days(static_cast<int>(std::floor(seconds / seconds_in_a_day))));
  const date::sys_days thursday = day - (date::weekday(day) - date::Monday) + date::days(3);
  const date::year year = date::year_month_day(thursday).year();
  return {static_cast<int>(year), (thursday - date::sys_days(year / 1 / 1)).count() / 7 + 1};
}

double IsoWeek::monday() const {
  const date::sys_days thursday = date::year(year) / 1 / date::Thursday[1];
  return seconds_in_a_day * (thursday.time_since_epoch().count() - 3 + 7 * (week - 1));
}

std::string time_from_parts(std::span<const std::string> cells, YearPart part) {
  if (std::ranges::any_of(cells, is_missing_number)) return "";
  std::optional<std::string> time = Parts(cells).time(part);
  return time ? std::move(*time) : fmt::format("{}", fmt::join(cells, " "));
}

}  // namespace nnrun
