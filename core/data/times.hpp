#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "job/job.hpp"

namespace nnrun {

/// Seconds since 1970 in UTC, or since midnight for a time of day alone. A time without an offset
/// counts as UTC, so the machine's zone changes nothing. `order` settles dates such as 1/2/2024,
/// and `automatic` reads them day first.
std::optional<double> parse_time(std::string_view text, DateOrder order);

/// Most times in a large file differ from the one above in their clock alone, and are read far
/// sooner as a step from it.
class RecentTime {
 public:
  /// A text that `parse_time` can read.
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

/// Such a date reads the same in either order.
bool starts_with_year(std::string_view text);

/// With the day or the month first.
bool is_date_or_time(std::string_view text);

}  // namespace nnrun
