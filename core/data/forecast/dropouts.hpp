#pragma once

#include <span>

// A dropout is a value that a logarithm would make far too much of: one of 0 or less, or one below
// some share of the median of the five measured values around it, such as 1e-9 for a lost reading.
namespace nnrun {

/// The share for one series: well below its own lows, but for the rarest few.
double dropout_share_of(std::span<const double> values);

/// Makes them NaN, unless nothing would be left: a series that has stopped stays at 0. The values
/// may be scaled, so that `zero` stands for 0.
void blank_dropouts(std::span<double> values, double share, double zero = 0);

}  // namespace nnrun
