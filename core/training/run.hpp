#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "backend/device.hpp"
#include "job/job.hpp"
#include "report/console.hpp"
#include "report/facts.hpp"
#include "report/summary.hpp"
#include "store/checkpoint.hpp"
#include "training/plan.hpp"

// From a job to a finished run folder.
namespace nnrun {

struct Destination {
  std::filesystem::path folder;  ///< Empty for the next numbered one under runs/
  bool overwrite = false;
};

/// Refuses a device by throwing, before anything is trained or written.
using DeviceCheck = std::function<void(const Plan&, const Device&)>;

/// What `train` would do. It reads the data and opens the device, and writes nothing.
std::vector<Fact> check(Job job, Console& console);

/// Here and in `resume`, every process of a run takes part. Only the first writes, and has a
/// summary.
std::optional<Summary> train(Job job, const Destination& destination, Console& console,
                             const DeviceCheck& device_check = {});

/// Goes on from the folder's checkpoint, with its job.toml and these changes to it.
std::optional<Summary> resume(const std::filesystem::path& folder, std::vector<Override> overrides,
                              Console& console, const DeviceCheck& device_check = {});

/// A run's job.toml with these changes, and with the schedule of its first start.
Job job_of_run(const std::filesystem::path& file, std::vector<Override> overrides,
               const std::optional<Checkpoint>& checkpoint);

}  // namespace nnrun
