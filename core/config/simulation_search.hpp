#pragma once

#include <span>

#include "config/portfolio.hpp"
#include "search/search.hpp"

// What the search for a system's simulation tries, and how much of it.
namespace nnrun {

/// Linear, state-space, NARX and recurrent models, the most promising first. Never empty.
Recipes simulation_recipes(const Job& job, const Dataset& data);

/// Chooses `train.max_windows`, so that a fit's cost doesn't grow with a long record.
void thin_out_windows(Job& job, Dataset& data);

/// In `Spec::work`: half of it for the screening, and half for the finalists.
double simulation_budget(const Job& job);

/// As `settle_budget`. It also chooses `search.screening_epochs`.
size_t settle_simulation_budget(Job& job, std::span<const search::Candidate> candidates,
                                bool takes_all);

/// That of errors ten times as large as the largest target.
double loss_of_a_blow_up(const Dataset& data);

}  // namespace nnrun
