#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "job/job.hpp"
#include "report/console.hpp"
#include "report/facts.hpp"
#include "report/summary.hpp"
#include "runtime/device.hpp"
#include "store/checkpoint.hpp"
#include "train/ensemble/run_plan.hpp"

// From a job to a finished run folder.
namespace nnrun {

struct Destination {
  std::filesystem::path folder;  ///< Empty for the next numbered one under runs/
  bool overwrite = false;
};

/// Refuses a device by throwing, before anything is trained or written.
using DeviceCheck = std::function<void(const Plan&, const Device&)>;

struct BackendChoice {
  std::vector<Device> devices;  ///< Those that this process trains on
  std::string reason;
};

/// Says what `backend.name = "auto"` stands for. Without one it is cpu.
using BackendChooser = std::function<BackendChoice(const RunPlan&, int64_t epochs_done, Console&)>;

/// What `train` would do. It reads the data and opens the device, and writes no run.
std::vector<Fact> check(Job job, Console& console, const BackendChooser& chooser = {});

/// Here and in `resume`, every process of a run takes part. Only the first writes, and has a
/// summary.
std::optional<Summary> train(Job job, const Destination& destination, Console& console,
                             const DeviceCheck& device_check = {},
                             const BackendChooser& chooser = {});

/// Goes on from the folder's checkpoint, with its recorded settings and these changes to them.
std::optional<Summary> resume(const std::filesystem::path& folder,
                              const std::vector<Override>& overrides, Console& console,
                              const DeviceCheck& device_check = {},
                              const BackendChooser& chooser = {});

}  // namespace nnrun
