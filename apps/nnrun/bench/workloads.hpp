#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "config/run_plan.hpp"

namespace nnrun::bench {

/// A standard job, on random data.
struct Workload {
  std::string_view name, description;
  std::vector<int64_t> inputs;  ///< Their shape: rows x columns, or sequences x steps x columns
  int64_t classes;              ///< 0 for one real target
  std::string_view keys;        ///< KEY=VALUE, separated by blanks
};

std::span<const Workload> all_workloads();

/// Its data passes through a temporary folder, which is gone when this returns.
RunPlan load_workload(const Workload& workload, std::span<const Override> overrides);

}  // namespace nnrun::bench
