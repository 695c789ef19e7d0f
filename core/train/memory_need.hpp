#pragma once

#include <cstdint>
#include <optional>

#include "ir/named_program.hpp"
#include "runtime/device.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// The bytes that training one member takes on a device.
struct MemoryNeed {
  uint64_t arrays = 0;  ///< Data, weights and state, which every backend holds
  uint64_t rows = 0;    ///< A batch's values and their gradient, of which a backend may keep less
  uint64_t common = 0;  ///< The part of `arrays` that all members share

  /// What the host takes beside the data, for all members of the plan.
  struct Host {
    uint64_t states = 0;   ///< Parked, which a resumed run holds from its start
    uint64_t results = 0;  ///< The checkpoint or the model, and the predictions
    uint64_t scoring = 0;  ///< A block of outputs, while this plan is scored

    uint64_t all() const { return states + results + scoring; }
  } host;
};

MemoryNeed memory_need(const Plan& plan);

/// What the cpu backend takes for one member in place of `need.rows`, which may be many times too
/// much. It is measured by preparing the programs. None for other backends, and for small jobs.
std::optional<uint64_t> measured_working_bytes(const Plan& plan, const MemoryNeed& need,
                                               const Device& device);
/// Prepares one member's programs and drops them, so that the device refuses what doesn't fit.
/// Returns the host memory that they took beside their arrays.
uint64_t try_programs(const Plan& plan, const Device& device, Share share = {});

/// What the host holds of a plan's data. Mapped files take none.
uint64_t held_data_bytes(const Plan& plan);

}  // namespace nnrun
