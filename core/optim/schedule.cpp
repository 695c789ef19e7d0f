#include "optim/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "nnrun/math.h"
#include "optim/power.hpp"

namespace nnrun {
namespace {

/// From 0 to just below 1. Epochs past the schedule's end keep the rate of its last.
double progress(const Schedule& it, double epoch) {
  const auto length = static_cast<double>(it.epochs - it.warmup_epochs);
  return (epoch < length ? epoch : length - 1) / length;
}

double cosine(const Schedule& it, double epoch) {
  return (1 + nnrun_cospi_f64(progress(it, epoch))) / 2;
}
double linear(const Schedule& it, double epoch) { return 1 - progress(it, epoch); }
double stepped(const Schedule& it, double epoch) {
  return power(it.decay, static_cast<int64_t>(epoch) / it.decay_every);
}

/// Four hills, each twice as long as the last (Holzmüller et al., 2024). Early stopping then has
/// several well-settled epochs to choose from.
double cycles(const Schedule& it, double epoch) {
  const double hills = nnrun_log_f64(1 + 15 * progress(it, epoch)) * std::numbers::log2e;
  return (1 - nnrun_cospi_f64(2 * (hills - std::floor(hills)))) / 2;
}

/// Up in a line for a tenth of the time, and down along a cosine (after Smith, 2018).
double one_cycle(const Schedule& it, double epoch) {
  constexpr double rise = 0.1;
  const double done = progress(it, epoch);
  return done < rise ? done / rise : (1 + nnrun_cospi_f64((done - rise) / (1 - rise))) / 2;
}

}  // namespace

std::span<const Schedule::Kind> all_schedules() {
  static constexpr Schedule::Kind table[] = {
      {.name = "constant", .factor = [](const Schedule&, double) { return 1.0; }},
      {.name = "cosine", .factor = cosine, .has_end = true},
      {.name = "linear", .factor = linear, .has_end = true},
      {.name = "step", .factor = stepped, .has_decay = true},
      {.name = "one_cycle", .factor = one_cycle, .has_end = true, .is_smooth = true},
      {.name = "cycles", .factor = cycles, .has_end = true, .is_smooth = true},
  };
  return table;
}

double Schedule::rate_in(int64_t epoch, double share_done) const {
  const double since =
      static_cast<double>(epoch - warmup_epochs) + (kind->is_smooth ? share_done : 0);
  const double factor = epoch < warmup_epochs ? static_cast<double>(epoch + 1) /
                                                    (static_cast<double>(warmup_epochs) + 1)
                                              : kind->factor(*this, since);
  return learning_rate * factor;
}

double Schedule::fading_in(int64_t epoch) const {
  const double late = 2 * static_cast<double>(epoch) / static_cast<double>(epochs) - 1;
  return (1 + nnrun_cospi_f64(std::clamp(late, 0.0, 1.0))) / 2;
}

}  // namespace nnrun
