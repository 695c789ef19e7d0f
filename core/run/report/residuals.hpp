#pragma once

#include <vector>

#include "run/report/fit.hpp"

namespace nnrun {

/// One target's errors at successive steps, sequence after sequence.
struct Residuals {
  std::vector<double> errors;  ///< Of about 1 in size; NaN where a step has none
  std::vector<int32_t> rows;   ///< Of each, in its split
  std::vector<size_t> ends;    ///< Of each sequence
};

/// Sets the response's correlations. Only steps of one sequence are paired.
void correlate(const Residuals& residuals, const Scoring& scoring, Response& response);

}  // namespace nnrun
