#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "job/job.hpp"

namespace nnrun::bench {

/// A standard job, on random data.
struct Workload {
  std::string_view name, description;
  std::vector<int64_t> inputs;  ///< Their shape: rows x columns, or sequences x steps x columns
  int64_t classes;              ///< 0 for one real target
  std::string_view keys;        ///< KEY=VALUE, separated by blanks
};

std::span<const Workload> all_workloads();

/// A workload's data in a temporary folder, for as long as this lives.
class WorkloadFiles {
 public:
  explicit WorkloadFiles(const Workload& workload);
  WorkloadFiles(const WorkloadFiles&) = delete;
  WorkloadFiles& operator=(const WorkloadFiles&) = delete;
  ~WorkloadFiles();

  /// Writes the data.
  Job make_job(std::span<const Override> overrides) const;

 private:
  const Workload& workload_;
  std::filesystem::path folder_;
};

}  // namespace nnrun::bench
