#pragma once

#include "data/dataset.hpp"

// Folds of sequences, for a model that runs free: each holds out one stretch of time.
namespace nnrun {

/// Sets `folds` and `fold_of_row`, unless the training rows are too few. The first fold has the
/// last stretch, and a single one has a fifth.
void deal_stretches(Dataset& data, std::size_t folds, std::size_t warmup);

/// It trains on what lies before and after its stretch, and has no windows yet. Its validation
/// sequences are the stretch, behind its warm-up; and then the record from its start, without
/// `measured` values. So an epoch that drifts or blows up in a long run is never the best, but only
/// the stretch is scored.
Dataset record_fold(const Dataset& whole, std::size_t fold, std::size_t warmup);

}  // namespace nnrun
