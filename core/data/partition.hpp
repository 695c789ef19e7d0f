#pragma once

#include <cstdint>
#include <vector>

#include "data/collect.hpp"
#include "data/steps.hpp"

namespace nnrun {

enum class Part : std::uint8_t { train, validation, test, none };

/// The part of each row. It depends on `data.split_seed`, not on `seed`. `timeline` is null unless
/// the job `needs_sequences`.
std::vector<Part> partition_rows(const RawData& data, const Timeline* timeline, Job& job,
                                 Remarks& remarks);

}  // namespace nnrun
