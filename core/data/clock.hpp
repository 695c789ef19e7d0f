#pragma once

#include <span>

#include "data/diagnostics.hpp"
#include "data/raw_columns.hpp"
#include "data/steps.hpp"

// What a logger's clock does to times that are otherwise in order.
namespace nnrun {

inline constexpr double seconds_in_a_day = 86400;

/// Whether they count seconds since 1970: dates as text, or numbers that are Unix times from 1989.
bool are_dates(std::span<const double> times, bool is_number);

/// Whether a time that lies `fall` before the last is the same again, or follows the clocks' going
/// back in autumn.
inline bool repeats_a_time(double fall, bool is_number) {
  return fall == 0 || (!is_number && fall > 0 && fall < 3600);
}

/// Makes times of day go on past midnight, where that is the only way in which they fall.
void pass_midnight(std::span<double> times, const Steps& steps);

/// Takes the time from rows that repeat one, or that follow the clocks' going back in autumn, so
/// that they go with the row above. Where over one row in twenty does, nothing changes: those are
/// several series. A forecast's grid may have no step to spare for such a row.
void blank_repeated_times(std::span<double> times, bool is_number, const Steps& steps,
                          const RowPlaces& places, Diagnostics& diagnostics, bool has_grid = false);

/// Takes the time from the rows of the hour that local clocks repeat, so that they stay in place:
/// where the steps go on evenly but for one hour, at night, in spring or autumn, once in a year.
void blank_repeated_hours(std::span<double> times, const Steps& steps, const RowPlaces& places,
                          Diagnostics& diagnostics);

}  // namespace nnrun
