#include "optim/schedule.hpp"

#include <algorithm>

#include "nnrun/math.h"
#include "optim/power.hpp"

namespace nnrun {
namespace {

/// From 0 to just below 1. Epochs past the schedule's end keep the rate of its last.
double progress(const Schedule& it, int64_t epoch) {
  const int64_t length = it.epochs - it.warmup_epochs;
  return static_cast<double>(std::min(epoch, length - 1)) / static_cast<double>(length);
}

double cosine(const Schedule& it, int64_t epoch) {
  return (1 + nnrun_cospi_f64(progress(it, epoch))) / 2;
}
double linear(const Schedule& it, int64_t epoch) { return 1 - progress(it, epoch); }
double stepped(const Schedule& it, int64_t epoch) {
  return power(it.decay, epoch / it.decay_every);
}

}  // namespace

std::span<const Schedule::Kind> all_schedules() {
  static constexpr Schedule::Kind table[] = {
      {.name = "constant", .factor = [](const Schedule&, int64_t) { return 1.0; }},
      {.name = "cosine", .factor = cosine, .has_end = true},
      {.name = "linear", .factor = linear, .has_end = true},
      {.name = "step", .factor = stepped, .has_decay = true},
  };
  return table;
}

double Schedule::rate_in(int64_t epoch) const {
  const double factor = epoch < warmup_epochs ? static_cast<double>(epoch + 1) /
                                                    (static_cast<double>(warmup_epochs) + 1)
                                              : kind->factor(*this, epoch - warmup_epochs);
  return learning_rate * factor;
}

}  // namespace nnrun
