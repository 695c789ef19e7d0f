#include "data/calendar.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "data/clock.hpp"

namespace nnrun {

std::size_t calendar_index(CalendarPart part, double time) {
  const double days = std::floor(time / seconds_in_a_day);
  const date::sys_days midnight{date::days(static_cast<int>(days))};
  switch (part) {
    case CalendarPart::hour:
      return static_cast<std::size_t>((time - days * seconds_in_a_day) / 3600) % 24;
    case CalendarPart::weekday: return date::weekday(midnight).iso_encoding() - 1;
    case CalendarPart::month: break;
  }
  return static_cast<unsigned>(date::year_month_day(midnight).month()) - 1;
}

std::string calendar_category(CalendarPart part, std::size_t index) {
  return fmt::format("{:0{}}", part == CalendarPart::hour ? index : index + 1,
                     part == CalendarPart::weekday ? 1 : 2);
}

std::vector<std::string> calendar_categories(CalendarPart part) {
  constexpr std::array<std::size_t, 3> counts{24, 7, 12};
  std::vector<std::string> words(counts.at(static_cast<std::size_t>(part)));
  for (std::size_t index = 0; index < words.size(); ++index)
    words[index] = calendar_category(part, index);
  return words;
}

std::optional<std::pair<std::string, CalendarPart>> calendar_source(std::string_view name) {
  const std::size_t dot = name.rfind('.');
  const auto* part = std::ranges::find(calendar_part_names, name.substr(dot + 1));
  if (dot == name.npos || part == calendar_part_names.end()) return std::nullopt;
  return std::pair(std::string(name.substr(0, dot)),
                   static_cast<CalendarPart>(part - calendar_part_names.begin()));
}

std::string calendar_column(std::string_view time, CalendarPart part) {
  return fmt::format("{}.{}", time, calendar_part_names.at(static_cast<std::size_t>(part)));
}

}  // namespace nnrun
