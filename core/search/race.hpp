#pragma once

#include <span>
#include <vector>

#include "search/search.hpp"
#include "train/plan.hpp"

namespace nnrun::search {

/// Gives the candidates their places at the end of a session's `members`.
void enter(Search& search, std::vector<Spec>& members);

/// Whether none of its folds has diverged without a model, or has ended with one that blows up.
bool is_sound(const Search& search, const Candidate& candidate,
              std::span<const MemberState> states);

/// Once the screening has ended: those that train on all folds. Empty if all have diverged.
std::vector<size_t> finalists_of(const Search& search, std::span<const MemberState> states);

/// Once the finalists have ended: the one with the least error.
size_t best_of(const Search& search, std::span<const size_t> finalists,
               std::span<const MemberState> states);

/// Adds the members that are to train, or have trained, by now.
void add_to_round(const Search& search, std::span<const MemberState> states, Round& round);

}  // namespace nnrun::search
