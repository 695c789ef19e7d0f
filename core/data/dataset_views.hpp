#pragma once

#include "data/dataset.hpp"

// Datasets that are made of another, and share its inputs.
namespace nnrun {

/// The training rows of one of `Dataset::folds` validate, and the others train. It has no test
/// rows.
Dataset fold_of(const Dataset& whole, std::size_t fold);

Dataset in_precision(Dataset data, Precision precision);

/// What a target's training rows span once outliers are clipped, in the user's units.
Limits training_range(const Dataset& data, std::size_t target);

/// For outputs that are always positive: 0 stays 0, and the training rows' mean becomes 1.
Dataset with_targets_over_their_mean(Dataset data);

}  // namespace nnrun
