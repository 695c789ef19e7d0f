#include "data/live_clock.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/sampling.hpp"

namespace nnrun {

LiveClock::LiveClock(const SequenceRule& rule, DateOrder order, const RowPlaces& places,
                     Diagnostics& diagnostics)
    : rule_(rule), places_(places), diagnostics_(diagnostics) {
  for (std::size_t i = 0; i < unrest_.size(); ++i)
    unrest_[i] = order == DateOrder::automatic || order == date_orders[i] ? 0 : HUGE_VAL;
}

std::array<double, 3> LiveClock::times_of(const TimeColumn& column, Latest& latest) const {
  double time = column.values.front();
  if (!column.dates.empty()) {
    std::array<double, 3> times{};
    for (std::size_t i = 0; i < times.size(); ++i)
      times[i] = column.dates.front().seconds(date_orders[i]).value_or(NAN) + time;
    return times;
  }
  if (column.is_number && rule_.has_compact_dates) unpack_compact_dates({&time, 1});
  if (!column.is_number && time >= 0 && time <= seconds_in_a_day) {
    if (latest.times[0] - latest.midnight - time > seconds_in_a_day / 2)
      latest.midnight += seconds_in_a_day;
    time += latest.midnight;
  }
  return {time, time, time};
}

std::optional<std::size_t> LiveClock::advance(Latest& latest, const TimeColumn& column,
                                              std::size_t row) {
  constexpr std::size_t most_steps_kept = 1000;
  ++rows_;
  const auto rows = static_cast<double>(++latest.rows);
  if (column.first_fault != SIZE_MAX && !std::exchange(has_met_fault_, true)) {
    diagnostics_.warnings.push_back(
        fmt::format("{}: {} is not a time; such a row goes with the one above", places_(row),
                    in_quotes(column.fault)));
  }
  if (std::isnan(column.values.front())) return 0;
  const std::array<double, 3> times = times_of(column, latest);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double distance = std::abs(times[i] - latest.times[i]) - rule_.step;
    unrest_[i] += std::isnan(times[i]) ? HUGE_VAL : std::isnan(distance) ? 0 : distance * distance;
  }
  const std::size_t order = std::ranges::min_element(unrest_) - unrest_.begin();
  const double earlier = latest.times[order], later = times[order];
  if (std::isnan(later)) {
    throw InputError("{}: the date doesn't have day and month in the order of the other rows",
                     places_(row));
  }
  if (later <= earlier) {
    keep_in_place(row, earlier - later, column.is_number);
    return 0;
  }
  latest.times = times;
  latest.rows = 0;
  if (std::isnan(earlier)) return 0;
  if (first_steps_.empty()) file_ = places_.origin_of(row).file;
  if (first_steps_.size() < most_steps_kept) first_steps_.push_back((later - earlier) / rows);
  return absent_steps(rule_, earlier, later, rows);
}

void LiveClock::keep_in_place(std::size_t row, double fall, bool is_number) {
  constexpr std::size_t rows_to_tell = 100;
  const bool are_many = fall == 0 && 20 * ++repeats_ > std::max(rows_, rows_to_tell);
  if (!repeats_a_time(fall, is_number) || are_many) {
    throw InputError(
        "{}: the time {} that of the row before. In a stream it must rise within each sequence",
        places_(row), fall == 0 ? "is again" : "is earlier than");
  }
  if (std::exchange(has_met_fault_, true)) return;
  diagnostics_.warnings.push_back(places_(row) + ": a row with a repeated time is kept in place");
}

void LiveClock::check_rate(bool has_ended) {
  constexpr std::size_t steps_to_tell = 8;
  if (has_checked_rate_ || (!has_ended && first_steps_.size() < steps_to_tell)) return;
  require_step(rule_.step, first_steps_, file_, "the model's");
  has_checked_rate_ = true;
}

}  // namespace nnrun
