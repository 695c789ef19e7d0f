#include "api/table_builder.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <chrono>

#include "base/encoding.hpp"
#include "base/error.hpp"

namespace nnrun::api {
namespace {

constexpr int64_t seconds_in_a_day = 86400;

/// The quotient is rounded down, and so the remainder isn't negative.
std::pair<int64_t, int64_t> divided(int64_t whole, int64_t divisor) {
  const int64_t rest = whole % divisor;
  return rest < 0 ? std::pair(whole / divisor - 1, rest + divisor)
                  : std::pair(whole / divisor, rest);
}

/// Writes as little of each time as the column's finest needs.
struct TimeWriter {
  std::span<const int64_t> ticks;
  int64_t per_second;
  TimeForm form;
  bool has_clock = false;
  int decimals = 0;

  std::string_view operator()(size_t row, std::string& text) const {
    text.clear();
    if (ticks[row] == no_time) return text;
    const auto [seconds, fraction] = divided(ticks[row], per_second);
    const auto [days, clock] = divided(seconds, seconds_in_a_day);
    char letters[64], *end = letters;
    if (form != TimeForm::time_of_day) {
      const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
      end = fmt::format_to(end, FMT_COMPILE("{:04}-{:02}-{:02}{}"), static_cast<int>(date.year()),
                           static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                           has_clock ? " " : "");
    }
    if (has_clock) {
      end = fmt::format_to(end, FMT_COMPILE("{:02}:{:02}:{:02}"), clock / 3600, clock / 60 % 60,
                           clock % 60);
    }
    if (decimals > 0) {
      fmt::format_to(end, ".{:09}", fraction * (1'000'000'000 / per_second));
      end += 1 + decimals;
    }
    text.assign(letters, end);
    return form == TimeForm::utc ? text += "+00:00" : text;
  }
};

}  // namespace

TableBuilder::Cells TableBuilder::texts(std::vector<std::string_view> cells) {
  const std::span<const std::string_view> all = hold(std::move(cells));
  return MemoryTable::Texts{all.size(), [all](size_t row, std::string&) { return all[row]; }};
}

TableBuilder::Cells TableBuilder::times(std::vector<int64_t> ticks, int64_t per_second,
                                        TimeForm form) {
  constexpr int64_t finest = 1'000'000'000;
  // The seconds of the years 1 to 9999.
  constexpr int64_t earliest = -62'135'596'800, latest = 253'402'300'799;
  if (per_second < 1 || finest % per_second != 0)
    throw InputError("{} ticks in a second are no whole number of nanoseconds", per_second);
  TimeWriter writer{hold(std::move(ticks)), per_second, form, form != TimeForm::local};
  for (const int64_t time : writer.ticks) {
    if (time == no_time) continue;
    const auto [seconds, fraction] = divided(time, per_second);
    if (seconds < earliest || seconds > latest)
      throw InputError("a time of {} s since 1970 is outside the years 1 to 9999", seconds);
    const int64_t nanoseconds = fraction * (finest / per_second);
    const int decimals = nanoseconds % 1000 ? 9 : nanoseconds % 1'000'000 ? 6 : nanoseconds ? 3 : 0;
    writer.decimals = std::max(writer.decimals, decimals);
    writer.has_clock |= decimals > 0 || seconds % seconds_in_a_day != 0;
  }
  return MemoryTable::Texts{writer.ticks.size(), writer};
}

void TableBuilder::add(MemoryTable::Column column) {
  if (!is_utf8(column.name))
    throw InputError("the name of column {} is not UTF-8", columns_.size() + 1);
  columns_.push_back(std::move(column));
}

MemoryTable TableBuilder::finish(std::string name) && {
  return {.columns = std::move(columns_),
          .name = std::move(name),
          .storage = std::make_shared<decltype(held_)>(std::move(held_))};
}

}  // namespace nnrun::api
