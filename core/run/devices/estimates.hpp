#pragma once

#include <algorithm>

#include "run/devices/work.hpp"
#include "train/plan.hpp"

// Seconds, as far as they can be told without a measurement. They decide only what is worth timing.
namespace nnrun::bench::estimate {

/// Of an accelerator: asking its plugin; opening it, until that has been timed; and what is left of
/// its start and end when it is open and has its kernels.
inline constexpr double asking = 0.2, opening = 0.3, loading = 0.15;

/// With the start-up check.
inline double compiling(const Work& work, double cores) {
  return 0.7 + 0.003 * work.instructions + 2.5 / std::min(cores, 8.0);
}

/// Of `cpu`, whose first steps touch their memory for the first time. A longer one was a pause.
inline constexpr double longest_warm_up = 2;

/// On each device. A row that is only scored, after each epoch or at the end, counts as a third.
inline double steps(const Plan& plan, int64_t epochs, int64_t devices) {
  const Dataset& data = plan.data();
  const auto train = static_cast<double>(data.train.rows);
  const auto validation = static_cast<double>(data.validation.rows);
  const double rows = static_cast<double>(epochs) * (train + validation / 3) +
                      (train + validation + static_cast<double>(data.test.rows)) / 3;
  return rows / train * static_cast<double>(plan.steps) / static_cast<double>(devices);
}

/// A step on one slow core.
inline double cpu_at_most(const Work& work) {
  return 5e-6 + work.flops / 2e10 + work.elements * 3e-10 + work.stages * 2e-8;
}

/// Whether no accelerator ends the job sooner than `cpu`.
inline bool is_short(const Work& work, double steps) { return steps * cpu_at_most(work) < 0.5; }

/// A step on fast cores that only multiply.
inline double cpu_at_least(const Work& work, Type type, double threads) {
  return work.flops / (threads * (type == Type::f32 ? 8e10 : 4e10));
}

/// A step that is nearly all large products, on cores that do `flops` in a square one.
inline double cpu_about(const Work& work, double flops) { return 1.25 * work.flops / flops; }

/// A step on a large GPU.
inline double accelerator_at_least(const Work& work) {
  return std::max(5e-6, work.flops / 3e13 + work.stages * 1.5e-8);
}

}  // namespace nnrun::bench::estimate
