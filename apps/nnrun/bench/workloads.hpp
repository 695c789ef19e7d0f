#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "config/run_plan.hpp"

namespace nnrun::bench {

/// A standard job, on random data.
struct Workload {
  std::string_view name, description;
  int64_t rows, inputs;
  std::string_view keys;  ///< KEY=VALUE, separated by blanks
  int32_t classes = 0;    ///< 0 for one real target
  int32_t steps = 0;      ///< Of each sequence, if there are any
};

std::span<const Workload> all_workloads();

RunPlan load_workload(const Workload& workload, std::span<const Override> overrides);

}  // namespace nnrun::bench
