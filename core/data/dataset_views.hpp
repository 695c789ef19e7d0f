#pragma once

#include "data/dataset.hpp"

// Datasets that are made of another, and share its inputs.
namespace nnrun {

/// The training rows of one of `Dataset::folds` validate, and the others train. It has no test
/// rows.
Dataset fold_of(const Dataset& whole, std::size_t fold);

/// Copies, or for the inputs a view. It has no sequences.
Split split_of_rows(const Split& whole, const std::vector<std::int32_t>& rows);

Dataset in_precision(Dataset data, Precision precision);

/// What a target's training rows span once outliers are clipped, in the user's units.
Limits training_range(const Dataset& data, std::size_t target);

/// For each numeric target, its least training value and its largest that is no outlier.
std::vector<Limits> target_extremes(const Dataset& data);

enum class PositiveUnit { mean, maximum };
/// For outputs that are always positive: 0 stays 0, and the training rows' `unit` becomes 1.
Dataset with_positive_targets(Dataset data, PositiveUnit unit);

}  // namespace nnrun
