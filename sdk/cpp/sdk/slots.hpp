#pragma once

#include <vector>

#include "sdk/plan.hpp"

namespace nnrun::sdk {

/// Blocks of memory for a plan's local buffers. Buffers that are never alive at once share one.
struct Slots {
  std::vector<uint64_t> bytes;
  std::vector<int> of_buffer;  ///< -1 for a buffer that has none.
};

/// Finds a slot for each local buffer that `needs_memory`.
Slots assign_slots(const Plan& plan, const std::vector<bool>& needs_memory);

}  // namespace nnrun::sdk
