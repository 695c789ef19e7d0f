#include "data/time_column.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/error.hpp"
#include "data/huge_pages.hpp"

namespace nnrun {
namespace {

/// What one order makes of some rows.
struct Reading {
  DateOrder order;
  std::size_t end = 0;  ///< The first row that is no date in this order, or the rows' end
  double unrest = 0;    ///< The sum of the squared distances of its steps from the usual one
};

class DateSettler {
 public:
  DateSettler(TimeColumn& column, const std::string& name, DateReading how, const RowPlaces& places)
      : column_(column), name_(name), how_(how), places_(places) {}

  /// False if no order suits all of these rows.
  bool settle(std::size_t first, std::size_t end, bool is_last_try) {
    std::vector<Reading> readings;
    for (const DateOrder order : date_orders) {
      const bool is_possible = order != DateOrder::year_first || how_.may_start_with_year;
      if (how_.order == order || (how_.order == DateOrder::automatic && is_possible))
        readings.push_back(read(order, first, end));
    }
    const Reading furthest = std::ranges::max(readings, {}, &Reading::end);
    std::erase_if(readings, [&](const Reading& it) { return it.end < end; });
    if (readings.empty() && !is_last_try) return false;
    if (readings.empty() && how_.is_strict) {
      throw InputError("{}: the date in column {} doesn't have day and month in the order of {}",
                       places_(furthest.end), in_quotes(name_),
                       how_.order == DateOrder::automatic ? "the other rows" : "data.date_order");
    }
    const Reading best =
        readings.empty() ? furthest : std::ranges::min(readings, {}, &Reading::unrest);
    const bool has_both = readings.size() > 1 && readings[1].order == DateOrder::month_first;
    if (has_both && best.order != DateOrder::year_first && how_.is_strict && how_.step == 0)
      require_same_either_way(first, end);
    for (std::size_t row = first; row < end; ++row) column_.values[row] = time_of(row, best.order);
    orders.push_back(best.order);
    return true;
  }

  std::vector<DateOrder> orders;

 private:
  OpenDate date_of(std::size_t row) const {
    return row < column_.dates.size() ? column_.dates[row] : OpenDate{};
  }

  double time_of(std::size_t row, DateOrder order) {
    const OpenDate date = date_of(row);
    if (!date) return column_.values[row];
    if (date != known_date_ || order != known_order_) midnight_ = date.seconds(order).value_or(NAN);
    known_date_ = date;
    known_order_ = order;
    return midnight_ + column_.values[row];
  }

  Reading read(DateOrder order, std::size_t first, std::size_t end) {
    Reading reading{order, first};
    for (double before = NAN; reading.end < end; ++reading.end) {
      const double time = time_of(reading.end, order);
      if (std::isnan(time) && date_of(reading.end)) break;
      const double distance = std::abs(time - std::exchange(before, time)) - how_.step;
      if (!std::isnan(distance)) reading.unrest += distance * distance;
    }
    return reading;
  }

  void require_same_either_way(std::size_t first, std::size_t end) const {
    for (std::size_t row = first; row < end; ++row) {
      const OpenDate date = date_of(row);
      if (date.first == date.second) continue;
      throw InputError(
          "{}: \"{}/{}/{:02}\" may have the day or the month first; set data.date_order to "
          "\"dmy\", \"mdy\" or \"ymd\"",
          places_(row), date.first, date.second, +date.third);
    }
  }

  TimeColumn& column_;
  const std::string& name_;
  DateReading how_;
  const RowPlaces& places_;
  OpenDate known_date_;
  DateOrder known_order_{};
  double midnight_ = 0;
};

/// `fields` is the number of pairs of digits behind the year.
std::optional<double> unpack(double value, int fields) {
  constexpr int units_in_the_larger[] = {12, 31, 24, 60, 60};
  auto digits = static_cast<std::int64_t>(value);
  std::array<int, 5> parts{1, 1};
  for (int field = fields; field-- > 0; digits /= 100)
    parts[field] = static_cast<int>(digits % 100);
  if (digits < 1900 || digits > 2199 || value != std::floor(value)) return std::nullopt;
  const auto midnight =
      OpenDate{static_cast<std::uint8_t>(parts[1]), static_cast<std::uint8_t>(parts[0]),
               static_cast<std::uint16_t>(digits)}
          .seconds(DateOrder::day_first);
  if (!midnight) return std::nullopt;
  if (fields == 1) return static_cast<double>(12 * digits + parts[0]);
  double count = *midnight / 86400;
  for (int field = 2; field < fields; ++field) {
    if (parts[field] > units_in_the_larger[field]) return std::nullopt;
    count = count * units_in_the_larger[field] + parts[field];
  }
  return count;
}

}  // namespace

void TimeColumn::add_number(double value) { append_on_huge_pages(values, value); }

void TimeColumn::add_text(std::string_view text) {
  double step = recent_.step_to(text);
  if (std::isnan(step)) {
    text = trimmed(text);
    const auto time = scan_time(text);
    if (!time) {
      if (first_fault == SIZE_MAX && !is_missing_number(text)) {
        first_fault = values.size();
        fault = text;
      }
      return add_number(NAN);
    }
    recent_.remember(text);
    recent_time_ = *time;
    step = 0;
  }
  if (recent_time_.date) {
    dates.resize(values.size());
    append_on_huge_pages(dates, recent_time_.date);
  }
  add_number(recent_time_.seconds + step);
}

std::vector<double> read_times(TimeColumn column, const std::string& name, DateReading reading,
                               const RowPlaces& places, Diagnostics& diagnostics) {
  if (reading.is_strict && column.first_fault != SIZE_MAX) {
    throw InputError("{}: {} in column {} is not a time", places(column.first_fault),
                     in_quotes(column.fault), in_quotes(name));
  }
  if (column.dates.empty()) return std::move(column.values);
  DateSettler settler(column, name, reading, places);
  // Files from two places may each have their own order.
  if (!settler.settle(0, column.values.size(), false)) {
    for (const Sequence file : places.files()) settler.settle(file.first, file.end(), true);
  }
  if (reading.order == DateOrder::automatic && settler.orders[0] == DateOrder::year_first) {
    diagnostics.repair(
        fmt::format("the dates in column {} are read as year/month/day, which gives the "
                    "steadiest steps; data.date_order says otherwise",
                    in_quotes(name)));
  }
  return std::move(column.values);
}

bool unpack_compact_dates(std::span<double> times) {
  const auto known = std::ranges::find_if_not(times, [](double time) { return std::isnan(time); });
  for (int fields = 1; known != times.end() && fields <= 5; ++fields) {
    const auto fits = [&](double time) {
      return std::isnan(time) || (time > 0 && time < 1e14 && unpack(time, fields));
    };
    if (!std::ranges::all_of(times, fits)) continue;
    for (double& time : times) time = std::isnan(time) ? time : *unpack(time, fields);
    return true;
  }
  return false;
}

}  // namespace nnrun
