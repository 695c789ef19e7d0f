#pragma once

#include <optional>
#include <vector>

#include "bench/step_parts.hpp"
#include "config/run_plan.hpp"
#include "train/observer.hpp"

namespace nnrun::bench {

/// Where the time of a whole run goes.
struct Breakdown {
  std::vector<Part> run;  ///< If all its epochs take place
  std::vector<Part> step;
  std::optional<double> seconds_per_validation;
  std::optional<double> seconds_per_inference;
};

struct TrainingTime {
  double seconds_per_step = 0;
  std::vector<uint64_t> digests;  ///< Of some first members after the first step
  std::optional<Breakdown> breakdown;
};

/// A step as training takes it, with an epoch's own work shared out among its steps.
TrainingTime time_training(const RunPlan& run_plan, const Device& device, bool breaks_down,
                           Observer& observer);

}  // namespace nnrun::bench
