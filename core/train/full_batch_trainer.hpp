#pragma once

#include "train/trainer.hpp"

namespace nnrun {

/// An epoch is one iteration of a `StepSearch`. The members try their steps together, and the
/// retries of one can't change another.
std::unique_ptr<Trainer> make_full_batch_trainer(const Plan& plan, Workspace& workspace);

}  // namespace nnrun
