#include "search/race.hpp"

#include <algorithm>
#include <numeric>

#include "search/blend.hpp"

namespace nnrun::search {
namespace {

std::span<const MemberState> states_of(const Candidate& candidate, size_t folds,
                                       std::span<const MemberState> states) {
  return states.subspan(candidate.first_member, folds);
}

/// Returns whether those have all ended.
bool admit(const Candidate& candidate, size_t folds, std::span<const MemberState> states,
           Round& round) {
  std::fill_n(&round.most_epochs[candidate.first_member], folds, INT64_MAX);
  for (size_t fold = 0; fold < folds; ++fold) {
    if (stop_of(candidate.folds[fold], states[candidate.first_member + fold]).empty()) return false;
  }
  return true;
}

/// The schedule is that of the folds, so it stops where they mostly did best.
int64_t epochs_to_refit(const Candidate& candidate, std::span<const MemberState> states) {
  std::vector<int64_t> epochs;
  for (const MemberState& state : states_of(candidate, candidate.folds.size(), states))
    epochs.push_back(state.kept_epoch());
  std::ranges::sort(epochs);
  return epochs[epochs.size() / 2];
}

}  // namespace

void enter(Search& search, std::vector<Spec>& members) {
  for (Candidate& candidate : search.candidates) {
    candidate.first_member = members.size();
    members.insert(members.end(), candidate.folds.begin(), candidate.folds.end());
    if (search.refits) members.push_back(candidate.whole);
  }
}

bool is_sound(const Candidate& candidate, std::span<const MemberState> states) {
  return std::ranges::none_of(states_of(candidate, candidate.folds.size(), states),
                              &MemberState::is_lost);
}

std::vector<size_t> finalists_of(const Search& search, std::span<const MemberState> states) {
  std::vector<size_t> sound;
  for (size_t index = 0; index < search.candidates.size(); ++index) {
    if (is_sound(search.candidates[index], states)) sound.push_back(index);
  }
  if (sound.size() <= search.finalists || search.screening_folds == search.folds()) return sound;
  const OutOfFold rows(search, search.screening_folds, most_values_to_blend);
  std::vector<Predictions> predictions;
  predictions.reserve(sound.size());
  for (const size_t index : sound)
    predictions.push_back(rows.predictions_of(search.candidates[index], states));
  std::vector<size_t> finalists;
  for (const size_t place : best_team(rows, predictions, search.finalists, search.blends))
    finalists.push_back(sound[place]);
  std::ranges::sort(finalists);
  return finalists;
}

size_t best_of(const Search& search, std::span<const size_t> finalists,
               std::span<const MemberState> states) {
  const OutOfFold rows(search, search.folds());
  return std::ranges::min(finalists, {}, [&](size_t index) {
    return rows.error(rows.predictions_of(search.candidates[index], states));
  });
}

void add_to_round(const Search& search, std::span<const MemberState> states, Round& round) {
  const auto count = static_cast<double>(search.candidates.size());
  double work_of_a_fold = 0;
  bool has_ended = true;
  for (const Candidate& candidate : search.candidates) {
    work_of_a_fold += candidate.folds.front().work() / count;
    has_ended &= admit(candidate, search.screening_folds, states, round);
  }
  const double work_of_a_refit = search.refits ? work_of_a_fold : 0;
  if (!has_ended) {
    const auto folds_left = static_cast<double>(search.folds() - search.screening_folds);
    round.work_to_come +=
        std::min(static_cast<double>(search.finalists), count) * folds_left * work_of_a_fold +
        work_of_a_refit;
    return;
  }
  const std::vector<size_t> finalists = finalists_of(search, states);
  for (const size_t index : finalists)
    has_ended &= admit(search.candidates[index], search.folds(), states, round);
  if (!has_ended) round.work_to_come += work_of_a_refit;
  if (!has_ended || !search.refits || finalists.empty()) return;
  const Candidate& best = search.candidates[best_of(search, finalists, states)];
  round.most_epochs[best.first_member + search.folds()] = epochs_to_refit(best, states);
}

}  // namespace nnrun::search
