#pragma once

#include <span>
#include <vector>

#include "data/dataset.hpp"
#include "dynamics/record.hpp"

namespace nnrun {

/// Training sequences, as a linear analysis wants them.
struct SystemRecord {
  /// Of a long record it takes some stretches. Missing targets are interpolated, and inputs of many
  /// categories left out. It has the inputs once for each delay, the longest first.
  explicit SystemRecord(const Dataset& data, std::span<const int64_t> delays);

  dynamics::Record record;
  std::vector<size_t> weight_rows;  ///< Of each input, in the weights of a link with those delays
};

}  // namespace nnrun
