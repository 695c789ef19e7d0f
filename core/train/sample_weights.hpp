#pragma once

#include <vector>

#include "train/spec.hpp"

// What a mean loss divides by. A scored row counts for its weight times its number of targets.
namespace nnrun {

/// Of each row, or each window, that training steps through. `counts_targets` takes each
/// weight above 0 as 1.
std::vector<double> example_sample_weights(const Spec& spec, bool counts_targets = false);
/// What each adds to the divisor of its minibatch. With class weights all add their mean: a batch's
/// own sum would take back most of a rare row's weight. So do a forecast's windows.
std::vector<double> minibatch_sample_weights(const Spec& spec);
/// Of them all.
double training_sample_weight(const Spec& spec, bool counts_targets = false);
/// Of a split's rows, without each sequence's first `warmup`.
double total_sample_weight(const Split& split, int64_t warmup = 0);

}  // namespace nnrun
