#pragma once

#include <span>

#include "config/job.hpp"
#include "search/search.hpp"

namespace nnrun {

/// Chooses `search.screening_folds` and `search.finalists`, and returns how many of the first
/// candidates the job's effort pays for: all if it `takes_all`, and at least one.
size_t settle_budget(Job& job, std::span<const search::Candidate> candidates, bool takes_all);

}  // namespace nnrun
