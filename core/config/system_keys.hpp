#pragma once

#include "config/job.hpp"
#include "data/dataset.hpp"

// The keys and defaults of state-space models, and of jobs that identify a dynamic system.
namespace nnrun {

/// Checks them against the other keys, before any data is read.
void settle_system_keys(Job& job);

/// Chooses the time scale, delays, warm-up and windows from the scaled training sequences.
void settle_record_keys(Job& job, const Dataset& data);
/// From a job that has been through that, where `job` doesn't set them.
void take_record_keys(Job& job, const Job& settled);

/// Chooses a state-space model's size, and how long it trains.
void settle_state_space(Job& job, const Dataset& data);

/// Once the warm-up, the window and the epochs are known.
void settle_spans(Job& job, bool has_feedback);

}  // namespace nnrun
