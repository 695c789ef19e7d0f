#pragma once

#include <span>
#include <vector>

#include "report/summary.hpp"
#include "store/model.hpp"
#include "training/evaluator.hpp"

namespace nnrun {

/// Adds a committee's metrics on each split to those of the other targets. `train_outputs` are its
/// answers for the training rows. A simulation that blows up draws a warning, since the model may
/// still serve one step ahead.
void add_metrics(Summary& summary, const Plan& plan, const Evaluator& evaluator,
                 const Committee& committee, std::vector<double> train_outputs);

}  // namespace nnrun
