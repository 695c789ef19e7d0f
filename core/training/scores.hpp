#pragma once

#include "report/summary.hpp"
#include "training/epoch_loop.hpp"
#include "training/evaluator.hpp"

namespace nnrun {

/// Scores the weights that the evaluator's workspace has, on each split. A simulation that blows up
/// draws a warning, since the model may still serve one step ahead.
void add_metrics(Summary& summary, const Plan& plan, const Evaluator& evaluator,
                 const EpochLoop& loop);

}  // namespace nnrun
