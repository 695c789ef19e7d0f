#include "data/times.hpp"

#include <date/date.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <span>

namespace nnrun {
namespace {

constexpr std::string_view months[] = {"january",   "february", "march",    "april",
                                       "may",       "june",     "july",     "august",
                                       "september", "october",  "november", "december"};
constexpr std::string_view weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                         "friday", "saturday", "sunday"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }

/// A run of digits, or a month's name.
struct Field {
  int value = 0;
  std::size_t digits = 0;
};

/// date::parse goes through a stream and tries one format, far too slowly for a cell of every row.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool at_end() const { return text_.empty(); }
  bool at_digit() const { return !at_end() && is_digit(text_[0]); }

  bool take(std::string_view characters) {
    if (at_end() || std::ranges::count(characters, text_[0]) == 0) return false;
    text_.remove_prefix(1);
    return true;
  }

  void skip(std::string_view characters) {
    while (take(characters)) continue;
  }

  Field number(std::size_t most_digits) {
    Field part;
    for (; part.digits < most_digits && at_digit(); ++part.digits) {
      part.value = 10 * part.value + (text_[0] - '0');
      text_.remove_prefix(1);
    }
    return part;
  }

  /// The position from 1 of the name that the next word is, or shortens to three letters or more.
  int word(std::span<const std::string_view> names) {
    if (at_end() || !is_letter(text_[0])) return 0;
    const std::string_view letters(text_.begin(), std::ranges::find_if_not(text_, is_letter));
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string_view start = names[i].substr(0, std::max<std::size_t>(letters.size(), 3));
      if (!std::ranges::equal(letters, start, {}, [](char c) { return c | 32; })) continue;
      text_.remove_prefix(letters.size());
      return static_cast<int>(i) + 1;
    }
    return 0;
  }

  int word(std::initializer_list<std::string_view> names) { return word(std::span(names)); }

 private:
  std::string_view text_;
};

std::optional<double> seconds_of(Field year, Field month, Field day) {
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
  const auto day_of_year = date::year(year.value) / month.value / day.value;
  const bool plausible =
      (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits <= 2;
  if (!plausible || day.digits == 0 || !day_of_year.ok()) return std::nullopt;
  return 86400.0 * date::sys_days(day_of_year).time_since_epoch().count();
}

/// 20240305T. Without the T it is a number.
std::optional<double> scan_basic_date(Scanner& scanner) {
  const Field year = scanner.number(4), month = scanner.number(2), day = scanner.number(2);
  return day.digits == 2 && scanner.take("T") ? seconds_of(year, month, day) : std::nullopt;
}

std::optional<WrittenTime> known(std::optional<double> seconds) {
  return seconds ? std::optional(WrittenTime{*seconds}) : std::nullopt;
}

/// The start of 2020Q1, 2020-Q1, Q1 2020, 2020M01 or Jan 2020.
std::optional<double> scan_period(std::string_view text) {
  Scanner scanner(text);
  const auto first_month = [&] {
    if (const int named = scanner.word(months)) return Field{named, 2};
    if (scanner.take("Qq")) return Field{3 * scanner.number(1).value - 2, 2};
    return scanner.take("M") ? scanner.number(2) : Field{};
  };
  const bool has_year_first = scanner.at_digit();
  const Field first = has_year_first ? scanner.number(4) : first_month();
  scanner.take("-/ ");
  const Field second = has_year_first ? first_month() : scanner.number(4);
  const Field year = has_year_first ? first : second, month = has_year_first ? second : first;
  if (year.digits != 4 || month.value < 1 || !scanner.at_end()) return std::nullopt;
  return seconds_of(year, month, {1, 1});
}

std::optional<WrittenTime> open_date(Field first, Field second, Field third) {
  if (first.digits > 2 || second.digits > 2 || third.digits % 2 != 0) return std::nullopt;
  const OpenDate date{static_cast<std::uint8_t>(first.value),
                      static_cast<std::uint8_t>(second.value),
                      static_cast<std::uint16_t>(third.value), third.digits == 2,
                      first.digits == 2 && second.digits == 2 && third.digits == 2};
  const auto fits = [&](DateOrder order) { return date.seconds(order).has_value(); };
  return std::ranges::any_of(date_orders, fits) ? std::optional(WrittenTime{0, date})
                                                : std::nullopt;
}

std::optional<WrittenTime> scan_date(Scanner& scanner) {
  if (scanner.word(weekdays)) scanner.skip("., ");
  std::array<Field, 3> parts;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool named = parts[0].digits == 0 || (i == 2 && parts[1].digits == 0);
    const bool punctuated = i == 0 || scanner.take(named ? "-/., " : "-/.");
    scanner.skip(" ");
    parts[i] = scanner.number(4);
    if (parts[i].digits > 0 && !punctuated) return std::nullopt;
    if (parts[i].digits == 0) parts[i].value = scanner.word(months);
    if (parts[i].digits == 0 && parts[i].value == 0) return std::nullopt;
    if (parts[i].digits > 0) scanner.word({"st", "nd", "rd", "th"});
    if (i == 1 && parts[0].digits == 4 && parts[1].digits != 1 && scanner.at_end()) {
      return known(seconds_of(parts[0], parts[1], {1, 1}));
    }
  }
  const auto [first, second, third] = parts;
  if (first.digits == 4) return known(seconds_of(first, second, third));
  if (first.digits == 0) return known(seconds_of(third, first, second));
  if (second.digits == 0) return known(seconds_of(third, second, first));
  return third.digits > 0 ? open_date(first, second, third) : std::nullopt;
}

std::optional<double> scan_clock(Scanner& scanner, bool needs_colons) {
  Field hour = scanner.number(2);
  const bool has_colons = scanner.take(":");
  if (hour.digits == 0 || (needs_colons && !has_colons)) return std::nullopt;
  const Field minute = scanner.number(2);
  const bool has_seconds = has_colons ? scanner.take(":") : scanner.at_digit();
  const Field second = has_seconds ? scanner.number(2) : Field{0, 2};
  double fraction = 0;
  if (scanner.take(".,")) {
    Field part = scanner.number(9);
    for (; part.digits < 9; ++part.digits) part.value *= 10;
    fraction = part.value / 1e9;
  }
  scanner.skip(" ");
  if (const int half = scanner.word({"am", "pm"})) {
    if (hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + 12 * (half - 1);
  }
  const int whole = 3600 * hour.value + 60 * minute.value + second.value;
  const bool valid =
      minute.digits == 2 && second.digits == 2 && minute.value < 60 && second.value <= 60;
  return valid && whole <= 86400 ? std::optional(whole + fraction) : std::nullopt;
}

/// Seconds ahead of UTC.
std::optional<double> scan_offset(Scanner& scanner) {
  scanner.skip(" ");
  scanner.word({"z", "utc", "gmt"});
  const int sign = scanner.take("+") ? 1 : scanner.take("-") ? -1 : 0;
  if (sign == 0) return 0;
  const Field hours = scanner.number(2);
  scanner.take(":");
  const Field minutes = scanner.number(2);
  if (hours.digits == 0 || hours.value > 23 || minutes.value > 59) return std::nullopt;
  return sign * (3600 * hours.value + 60 * minutes.value);
}

}  // namespace

void RecentTime::remember(std::string_view text) {
  text_.clear();
  const std::size_t colon = text.find(':');
  if (colon == text.npos || colon < 2 || (colon > 2 && is_digit(text[colon - 3]))) return;
  // Behind a clock without colons, the first is that of the offset.
  if (colon > 2 && (text[colon - 3] == '+' || text[colon - 3] == '-')) return;
  // AM or PM changes what an hour means, and a step might round a fraction differently.
  if (text.find_first_of("mM", colon) != text.npos) return;
  const std::size_t point = std::min(text.find_first_of(".,", colon), text.size() - 1);
  const std::size_t after_zeros = text.find_first_not_of('0', point + 1);
  if (after_zeros != text.npos && is_digit(text[after_zeros])) return;
  clock_start_ = colon - 2;
  clock_end_ = colon + (text.substr(colon + 3).starts_with(':') ? 6 : 3);
  clock_ = clock_of(text);
  text_ = text;
}

double RecentTime::clock_of(std::string_view text) const {
  bool has_digits = true;
  const auto pair_at = [&](std::size_t offset) {
    const char tens = text[clock_start_ + offset], ones = text[clock_start_ + offset + 1];
    has_digits &= is_digit(tens) && is_digit(ones);
    return 10 * (tens - '0') + (ones - '0');
  };
  const bool has_seconds = clock_end_ - clock_start_ > 5;
  const int hour = pair_at(0), minute = pair_at(3), second = has_seconds ? pair_at(6) : 0;
  const bool has_colons =
      text[clock_start_ + 2] == ':' && (!has_seconds || text[clock_start_ + 5] == ':');
  if (!has_digits || !has_colons || hour > 23 || minute > 59 || second > 59) return NAN;
  return 3600 * hour + 60 * minute + second;
}

double RecentTime::step_to(std::string_view text) const {
  const std::string_view known = text_;
  const bool is_alike = !known.empty() && text.size() == known.size() &&
                        text.starts_with(known.substr(0, clock_start_)) &&
                        text.ends_with(known.substr(clock_end_));
  return is_alike ? clock_of(text) - clock_ : NAN;
}

std::optional<double> OpenDate::seconds(DateOrder order) const {
  const Field a{first, 2}, b{second, 2}, c{third, has_short_year ? 2U : 4U};
  if (order == DateOrder::year_first)
    return may_start_with_year ? seconds_of(a, b, c) : std::nullopt;
  return order == DateOrder::month_first ? seconds_of(c, a, b) : seconds_of(c, b, a);
}

std::optional<WrittenTime> scan_time(std::string_view text) {
  Scanner scanner(text);
  auto time = known(scan_basic_date(scanner));
  const bool is_basic = time.has_value();
  if (!is_basic) time = scan_date(scanner = Scanner(text));
  if (time && !is_basic && scanner.at_end()) return time;
  if (time) {
    scanner.skip("T_, ");
  } else {
    scanner = Scanner(text);
    time.emplace();
  }
  const auto clock = scan_clock(scanner, !is_basic);
  const auto offset = scan_offset(scanner);
  if (!clock || !offset || !scanner.at_end()) return known(scan_period(text));
  time->seconds = time->seconds + *clock - *offset;
  return time;
}

}  // namespace nnrun
