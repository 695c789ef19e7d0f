#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace nnrun {

/// How the learning rate changes as training goes on.
struct Schedule {
  struct Kind {
    std::string_view name;
    /// The share of the full rate, `epoch` epochs after the warm-up.
    double (*factor)(const Schedule& schedule, double epoch);
    bool has_end = false;    ///< It uses `epochs`
    bool has_decay = false;  ///< It uses `decay` and `decay_every`
    bool is_smooth = false;  ///< It changes from step to step, so `epoch` has a fraction
  };

  const Kind* kind = nullptr;
  double learning_rate = 0;
  int64_t epochs = 0, warmup_epochs = 0;
  double decay = 1;
  int64_t decay_every = 1;

  /// `epoch` counts from 0, and `share_done` of it lies before the step.
  double rate_in(int64_t epoch, double share_done = 0) const;
  /// 1 for the first half of the epochs, and then down to 0 along a cosine.
  double fading_in(int64_t epoch) const;

  bool operator==(const Schedule&) const = default;
};

std::span<const Schedule::Kind> all_schedules();

}  // namespace nnrun
