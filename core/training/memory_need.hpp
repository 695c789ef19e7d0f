#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "training/named_program.hpp"
#include "training/plan.hpp"

namespace nnrun {

/// The bytes that training one member takes on a device.
struct MemoryNeed {
  uint64_t arrays = 0;  ///< Data, weights and state, which every backend holds
  uint64_t rows = 0;    ///< A batch's values and their gradient, of which a backend may keep less
  uint64_t common = 0;  ///< The part of `arrays` that all members share
};

MemoryNeed memory_need(const Plan& plan);

/// The names of the arrays that all members share.
std::set<std::string> common_arrays(const NamedProgram& program);

}  // namespace nnrun
