#pragma once

#include <vector>

#include "run/importance/sample.hpp"

namespace nnrun {

/// The targets that one input alone gives away: a row's target is all but that of the training row
/// which is nearest in this input, among the held-out rows and among the training rows alike. The
/// model plays no part, so it needn't have found that out.
std::vector<size_t> targets_given_away(const Schema& schema, size_t input, const Query& training,
                                       const Query& held_out);

}  // namespace nnrun
