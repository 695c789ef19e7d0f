#pragma once

#include "data/dataset.hpp"
#include "data/preparation.hpp"

namespace nnrun {

struct FittedSchema {
  Schema schema;
  std::vector<Limits> target_limits;   ///< What the training targets are clipped to, if anything
  std::vector<std::size_t> wild_rows;  ///< Of validation: they are scored, but choose no epoch
};

/// Categories, labels and scaling, from the training rows alone.
FittedSchema fit_schema(const Table& table, const Preparation& prepared, const Job& job,
                        const TargetRanges& target_ranges, Diagnostics& diagnostics);

}  // namespace nnrun
