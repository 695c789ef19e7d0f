#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/findings.hpp"
#include "report/summary.hpp"
#include "store/model.hpp"
#include "training/evaluator.hpp"

namespace nnrun {

/// Where the simulation of a split blows up, if it does. With feedback, it needn't overflow for
/// that.
std::optional<std::string> find_blow_up(const Plan& plan, const Split& split,
                                        std::span<const double> outputs);

/// Adds a committee's metrics and findings to those of the other targets. `train_outputs` are its
/// answers for the training rows. A simulation that blows up draws a warning, since the model may
/// still serve one step ahead.
void add_scores(Summary& summary, Findings& findings, const Plan& plan, const Evaluator& evaluator,
                const Committee& committee, std::vector<double> train_outputs);

}  // namespace nnrun
