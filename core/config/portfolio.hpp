#pragma once

#include <vector>

#include "config/job.hpp"
#include "data/dataset.hpp"

namespace nnrun {

/// On fewer held-out rows, which of two similar models does better is mostly luck.
inline constexpr int rows_to_compare_on = 300;

using Recipes = std::vector<KeyValues>;

/// The keys of each candidate that suits the job and the size and columns of its data, the most
/// promising first. Networks are sized for at most `most_parameters`, where the job leaves them
/// open.
Recipes recipes_for(const Job& job, const Dataset& data, int64_t most_parameters);

/// The best of many epochs on a small fold is mostly luck, and would flatter the out-of-fold
/// errors. So members then keep their last epoch, and the candidates differ in length instead.
bool has_small_folds(const Dataset& data);

/// Whether any of them might train in f64. It needs only the data's outline.
bool may_use_f64(const Dataset& outline);

}  // namespace nnrun
