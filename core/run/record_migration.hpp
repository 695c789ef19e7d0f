#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "run/run_record.hpp"

namespace nnrun {

/// The record of a run in any format. `stored` is what its checkpoint or summary holds; without
/// that, the settings are the defaults that its job file lists.
RunRecord migrated_record(RunRecord stored, const std::filesystem::path& job_file);

/// Where a run of format 1 rests on a rule that has been corrected since.
struct Corrections {
  std::vector<std::string> texts;
  bool change_training = false;  ///< If not, only held-out rows are scored otherwise
};

Corrections corrections_to(const RunPlan& run_plan);

}  // namespace nnrun
