#pragma once

#include <cstdint>

#include "training/plan.hpp"

namespace nnrun {

/// The bytes that training one member takes on a device.
struct MemoryNeed {
  uint64_t arrays = 0;  ///< Data, weights and state, which every backend holds
  uint64_t rows = 0;    ///< A batch's values and their gradient, of which a backend may keep less
  uint64_t common = 0;  ///< The part of `arrays` that all members share
};

MemoryNeed memory_need(const Plan& plan);

}  // namespace nnrun
