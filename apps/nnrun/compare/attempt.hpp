#pragma once

#include <optional>
#include <string>
#include <vector>

#include "run/model_selection.hpp"
#include "run/run.hpp"

namespace nnrun::checking {

/// One training of a job on one device, held in memory.
struct Attempt {
  std::string name;  ///< "cpu", or "opencl:1" where the backend has several devices
  std::string device, driver;
  std::vector<History> members;
  std::optional<FinishedRun> result;  ///< None if it diverged
  std::string divergence;
  double seconds_to_start = 0, seconds_to_train = 0;

  /// Of the member that ran the most.
  int64_t epochs() const;
};

/// Trains as `train` does, but writes nothing. `on_start` is called once the device has taken the
/// job.
Attempt attempt(const RunPlan& run_plan, const Device& device, Observer& observer,
                const GoOn& go_on = {}, const std::function<void()>& on_start = {});

bool is_same(const EpochRecord& a, const EpochRecord& b);

/// How far one model is from another.
struct Distance {
  double largest = 0;   ///< Of the differences between weights
  double relative = 0;  ///< The norm of the differences over that of the expected weights

  struct Score {
    std::string name;  ///< "test rmse"
    double expected, actual;
  };
  std::vector<Score> scores;
};

Distance distance(const FinishedRun& expected, const FinishedRun& actual);

}  // namespace nnrun::checking
