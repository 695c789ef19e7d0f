#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "job/job.hpp"

namespace nnrun {

/// Seconds since 1970 in UTC, or since midnight for a time of day alone. A time without an offset
/// counts as UTC, so the machine's zone changes nothing. `order` settles dates such as 1/2/2024,
/// and `automatic` reads them day first.
std::optional<double> parse_time(std::string_view text, DateOrder order);

/// Reads "2024-03-05 14:30:00", as most large files have it on every row, like `parse_time` but
/// sooner: a date is worked out only when it changes.
class CommonTimes {
 public:
  /// False for any other spelling.
  bool parse(std::string_view text, double& time);

 private:
  std::array<char, 10> date_{'1', '9', '7', '0', '-', '0', '1', '-', '0', '1'};
  double midnight_ = 0;
};

/// Such a date reads the same in either order.
bool starts_with_year(std::string_view text);

/// With the day or the month first.
bool is_date_or_time(std::string_view text);

}  // namespace nnrun
