#include "optim/schedule.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/named.hpp"
#include "nnrun/math.h"
#include "optim/power.hpp"

namespace nnrun {
namespace {

struct Schedule {
  std::string_view name;
  /// The share of the learning rate, `epoch` epochs after the warm-up.
  double (*factor)(const TrainSettings& train, int64_t epoch);
  bool has_end = false;
  bool has_decay = false;
};

/// From 0 to just below 1. Epochs past the schedule's end keep the rate of its last.
double progress(const TrainSettings& train, int64_t epoch) {
  const int64_t length = *train.schedule_epochs - *train.warmup_epochs;
  return static_cast<double>(std::min(epoch, length - 1)) / static_cast<double>(length);
}

double cosine(const TrainSettings& train, int64_t epoch) {
  return (1 + nnrun_cospi_f64(progress(train, epoch))) / 2;
}

double linear(const TrainSettings& train, int64_t epoch) { return 1 - progress(train, epoch); }

double stepped(const TrainSettings& train, int64_t epoch) {
  return power(*train.decay, epoch / *train.decay_every);
}

const Schedule& schedule_of(const TrainSettings& train) {
  static constexpr Schedule table[] = {
      {.name = "constant", .factor = [](const TrainSettings&, int64_t) { return 1.0; }},
      {.name = "cosine", .factor = cosine, .has_end = true},
      {.name = "linear", .factor = linear, .has_end = true},
      {.name = "step", .factor = stepped, .has_decay = true},
  };
  return named_by<Schedule>(train.schedule, table);
}

}  // namespace

void settle_schedule(TrainSettings& train) {
  const Schedule& schedule = schedule_of(train);
  const std::string reason = fmt::format("the schedule \"{}\" has no use for it", schedule.name);
  if (!schedule.has_decay) {
    train.decay.rule_out(reason);
    train.decay_every.rule_out(reason);
  }
  train.schedule_epochs.choose(std::max<int64_t>(*train.epochs, 1));
  if (!schedule.has_end) {
    train.schedule_epochs.rule_out(reason);
  } else if (*train.warmup_epochs >= *train.schedule_epochs) {
    train.warmup_epochs.refuse(
        fmt::format("it leaves none of the schedule's {} epochs", *train.schedule_epochs));
  }
}

double learning_rate(const TrainSettings& train, int64_t epoch) {
  const int64_t warmup = *train.warmup_epochs;
  const double factor = epoch < warmup
                            ? static_cast<double>(epoch + 1) / (static_cast<double>(warmup) + 1)
                            : schedule_of(train).factor(train, epoch - warmup);
  return *train.learning_rate * factor;
}

}  // namespace nnrun
