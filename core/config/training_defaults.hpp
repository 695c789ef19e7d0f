#pragma once

#include "config/job.hpp"

namespace nnrun {

/// Chooses the keys of [train] that follow from the network and the size of its data, which `spec`
/// must hold. Returns the size of a batch.
int64_t settle_length(TrainSettings& train, const Spec& spec, const Optimizer& optimizer);

}  // namespace nnrun
