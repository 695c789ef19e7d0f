#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "job/job.hpp"
#include "report/console.hpp"
#include "report/facts.hpp"
#include "report/summary.hpp"

// From a job to a finished run folder.
namespace nnrun {

struct Destination {
  std::filesystem::path folder;  ///< Empty for the next numbered one under runs/
  bool overwrite = false;
};

/// What `train` would do. It reads the data and opens the device, and writes nothing.
std::vector<Fact> check(Job job, Console& console);

Summary train(Job job, const Destination& destination, Console& console);

/// Goes on from the folder's checkpoint, with its job.toml and these changes to it.
Summary resume(const std::filesystem::path& folder, std::vector<Override> overrides,
               Console& console);

}  // namespace nnrun
