#pragma once

#include <vector>

#include "run/report/metrics.hpp"
#include "run/report/points.hpp"

namespace nnrun {

/// Finds the outputs that are constant in some of an ensemble's members, and so pull its mean away.
class DeadMembers {
 public:
  /// The scoring outlives it.
  DeadMembers(const Scoring& scoring, size_t members) : scoring_(scoring), ranges_(members) {}

  void add(size_t member, const OutputBlock& block);
  /// To its `Metrics::dead`.
  void add_to(Metrics& metrics) const;

 private:
  const Scoring& scoring_;
  std::vector<std::vector<Interval>> ranges_;  ///< By member and target
};

}  // namespace nnrun
