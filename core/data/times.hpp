#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "data/settings.hpp"

namespace nnrun {

/// A date such as 1/2/24, whose fields' order only other rows can tell. All are 0 for none.
struct OpenDate {
  std::uint8_t first = 0, second = 0;
  std::uint16_t third : 14 = 0;
  bool has_short_year : 1 = false, may_start_with_year : 1 = false;

  bool operator==(const OpenDate&) const = default;
  explicit operator bool() const { return second > 0; }
  /// Its midnight, where it is a date in that order.
  std::optional<double> seconds(DateOrder order) const;
};

inline constexpr DateOrder date_orders[] = {DateOrder::day_first, DateOrder::month_first,
                                            DateOrder::year_first};

struct WrittenTime {
  /// Since 1970 in UTC, or since midnight with an open date or for a time of day alone. A time
  /// without an offset counts as UTC, so the machine's zone changes nothing.
  double seconds = 0;
  OpenDate date;
};

std::optional<WrittenTime> scan_time(std::string_view text);

/// Most times in a large file differ from the one above in their clock alone, and are read far
/// sooner as a step from it.
class RecentTime {
 public:
  /// A text that `scan_time` can read.
  void remember(std::string_view text);
  /// How many seconds later `text` is, or NaN where more than the clock differs.
  double step_to(std::string_view text) const;

 private:
  /// Seconds since midnight, or NaN.
  double clock_of(std::string_view text) const;

  std::string text_;  ///< Empty where there is no short cut
  std::size_t clock_start_ = 0, clock_end_ = 0;
  double clock_ = 0;
};

inline bool is_date_or_time(std::string_view text) { return scan_time(text).has_value(); }

}  // namespace nnrun
