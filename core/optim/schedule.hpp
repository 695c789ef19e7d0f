#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace nnrun {

/// How the learning rate changes from epoch to epoch.
struct Schedule {
  struct Kind {
    std::string_view name;
    /// The share of the full rate, `epoch` epochs after the warm-up.
    double (*factor)(const Schedule& schedule, int64_t epoch);
    bool has_end = false;    ///< It uses `epochs`
    bool has_decay = false;  ///< It uses `decay` and `decay_every`
  };

  const Kind* kind = nullptr;
  double learning_rate = 0;
  int64_t epochs = 0, warmup_epochs = 0;
  double decay = 1;
  int64_t decay_every = 1;

  /// `epoch` counts from 0.
  double rate_in(int64_t epoch) const;

  bool operator==(const Schedule&) const = default;
};

std::span<const Schedule::Kind> all_schedules();

}  // namespace nnrun
