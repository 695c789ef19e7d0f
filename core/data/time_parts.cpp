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

  std::optional<std::string> time(bool counts_days) {
    const std::optional<std::string> day = at_text() ? take() : calendar_day(counts_days);
    const std::optional<std::string> clock = at_text() ? take() : time_of_day();
    if (!day || !clock || !is_valid_ || !cells_.empty()) return std::nullopt;
    return *day + ' ' + *clock;
  }

 private:
  bool at_text() const { return !cells_.empty() && kind_of(cells_[0]) == CellKind::date; }
  std::string take() { return std::exchange(cells_, cells_.subspan(1))[0]; }

  double number(double low, double high) {
    if (cells_.empty()) return low;
    const std::string cell = take();
    const double value = parse_number(cell, '.').value_or(parse_number(cell, ',').value_or(NAN));
    is_valid_ &= value >= low && value <= high;
    return is_valid_ ? value : low;
  }

  int whole(int low, int high) {
    const double value = number(low, high);
    is_valid_ &= value == std::floor(value);
    return static_cast<int>(value);
  }

  std::optional<std::string> calendar_day(bool counts_days) {
    int year = whole(0, 9999'12'31), month = 1, day = 1;
    if (year > 9999) {
      std::tie(year, month, day) = std::tuple(year / 10'000, year / 100 % 100, year % 100);
    } else if (!counts_days) {
      month = whole(1, 12);
      day = whole(1, 31);
    }
    if (year < 100) year += year < 69 ? 2000 : 1900;
    const date::year_month_day named = date::year(year) / month / day;
    if (!named.ok()) return std::nullopt;
    const int later = counts_days ? whole(1, named.year().is_leap() ? 366 : 365) - 1 : 0;
    return date_text(seconds_in_a_day * (date::sys_days(named).time_since_epoch().count() + later));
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

std::string time_from_parts(std::span<const std::string> cells, bool counts_days) {
  if (std::ranges::any_of(cells, is_missing_number)) return "";
  std::optional<std::string> time = Parts(cells).time(counts_days);
  return time ? std::move(*time) : fmt::format("{}", fmt::join(cells, " "));
}

}  // namespace nnrun
