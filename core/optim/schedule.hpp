#pragma once

#include <cstdint>

#include "job/job.hpp"

namespace nnrun {

/// Rules out the keys that the job's schedule has no use for, and refuses one that can't be run.
void settle_schedule(TrainSettings& train);

/// The learning rate of an epoch, counted from 0.
double learning_rate(const TrainSettings& train, int64_t epoch);

}  // namespace nnrun
