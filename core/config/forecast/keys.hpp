#pragma once

#include "config/job.hpp"

namespace nnrun {

/// Rules out a forecast's keys for other jobs, and for a forecast those that it has no use for.
void settle_forecast_keys(Job& job);

}  // namespace nnrun
