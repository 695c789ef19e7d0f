#pragma once

#include <filesystem>
#include <optional>

#include "base/facts.hpp"
#include "config/job.hpp"
#include "run/frontend.hpp"
#include "run/report/summary.hpp"
#include "train/model.hpp"

// From a job to a model.

namespace nnrun {

struct Destination {
  std::filesystem::path folder;  ///< Empty for the next numbered one under runs/
  bool overwrite = false;
};

struct FinishedRun {
  Model model;
  Summary summary;
  std::string report;  ///< As report.html has it
};

/// What `train` would do. It reads the data and opens the device, and writes no run.
std::vector<Fact> check(Job job, const Frontend& frontend);

/// Without a destination, no run folder is written. Here and in `resume`, every process of a run
/// takes part, and only the first has a result. A stop ends it with `ExitCode::stopped`.
std::optional<FinishedRun> train(Job job, const std::optional<Destination>& destination,
                                 const Frontend& frontend);

/// Goes on from the folder's checkpoint, with its recorded settings and these changes to them.
std::optional<FinishedRun> resume(const std::filesystem::path& folder,
                                  const std::vector<Override>& overrides, const Frontend& frontend);

}  // namespace nnrun
