#pragma once

#include <optional>
#include <span>

#include "data/collect.hpp"
#include "data/dataset.hpp"
#include "data/partition.hpp"

namespace nnrun {

/// Categories, labels and scaling, from the training rows alone.
Schema fit_schema(const RawData& data, std::span<const Part> parts, const DataSettings& settings,
                  const TargetRanges& target_ranges, Remarks& remarks);

}  // namespace nnrun
