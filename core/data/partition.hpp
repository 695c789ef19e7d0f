#pragma once

#include <cstdint>
#include <vector>

#include "data/collect.hpp"

namespace nnrun {

enum class Part : std::uint8_t { train, validation, test };

/// The part of each row. It depends on `data.split_seed`, not on `seed`.
std::vector<Part> partition_rows(const RawData& data, DataSettings& settings, Remarks& remarks);

}  // namespace nnrun
