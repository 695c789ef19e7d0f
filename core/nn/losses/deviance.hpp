#pragma once

#include <algorithm>

#include "nn/loss.hpp"
#include "nnrun/math.h"

// Half deviances, for positive outputs. Like the squared error they are least at the targets' mean,
// but they expect larger errors of larger targets.
namespace nnrun::losses {

/// A sigmoid can round to 0.
inline constexpr double least_output = 0x1p-44;

/// A missing target becomes the output, which leaves no loss.
inline Value target_over_output(const Comparison& row) {
  const Value ratio = row.target / at_least(row.output, least_output);
  return row.has_gaps ? select(equal(row.target, row.target), ratio, 1) : ratio;
}

/// In place of 0, which has no logarithm.
inline constexpr double least_ratio = 0x1p-100;

inline Value finite_log(Value ratio) { return apply(NNRUN_LOG, {at_least(ratio, least_ratio)}); }

/// For a variance that grows as the mean does, as that of counts.
inline Value poisson(const Comparison& row) {
  const Value ratio = target_over_output(row), rest = 1 - ratio;
  return with_derivative(row.output * fma(ratio, finite_log(ratio), rest), row.output,
                         [=](Value delta) { return delta * rest; });
}

/// For errors in proportion to the target.
inline Value gamma(const Comparison& row) {
  const Value ratio = target_over_output(row), rest = 1 - ratio;
  return with_derivative(-finite_log(ratio) - rest, row.output,
                         [rest, output = row.output](Value delta) {
                           return delta * rest / at_least(output, least_output);
                         });
}

inline double poisson_of_numbers(double output, double target, double /*huber_delta*/) {
  output = std::max(output, least_output);
  return target * nnrun_log_f64(std::max(target / output, least_ratio)) + output - target;
}

inline double gamma_of_numbers(double output, double target, double /*huber_delta*/) {
  output = std::max(output, least_output);
  return target / output - nnrun_log_f64(std::max(target / output, least_ratio)) - 1;
}

}  // namespace nnrun::losses
