#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What a network is told of a time: each part of it is a category.
namespace nnrun {

enum class CalendarPart { hour, weekday, month };

inline constexpr std::array<std::string_view, 3> calendar_part_names{"hour", "weekday", "month"};

/// From 0, for seconds since 1970. The week starts on Monday.
std::size_t calendar_index(CalendarPart part, double time);

/// "00" to "23", "1" to "7", or "01" to "12".
std::string calendar_category(CalendarPart part, std::size_t index);
/// For each index, and so sorted.
std::vector<std::string> calendar_categories(CalendarPart part);

/// "time.hour"
std::string calendar_column(std::string_view time, CalendarPart part);

/// The time's name and the part, if `name` is such a one.
std::optional<std::pair<std::string, CalendarPart>> calendar_source(std::string_view name);

}  // namespace nnrun
