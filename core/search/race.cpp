#include "search/race.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "base/division.hpp"
#include "search/blend.hpp"

namespace nnrun::search {
namespace {

std::span<const MemberState> states_of(const Candidate& candidate, size_t folds,
                                       std::span<const MemberState> states) {
  return states.subspan(candidate.first_member, folds);
}

/// Returns whether those have all ended.
bool admit(const Candidate& candidate, size_t folds, std::span<const MemberState> states,
           Round& round, int64_t epochs = INT64_MAX) {
  std::fill_n(&round.most_epochs[candidate.first_member], folds, epochs);
  for (size_t fold = 0; fold < folds; ++fold) {
    const MemberState& state = states[candidate.first_member + fold];
    if (stop_of(candidate.folds[fold], state).empty() && state.history.epochs() < epochs)
      return false;
  }
  return true;
}

/// From the histories, since a finalist's outputs change as it goes on.
double loss_in_screening(const Search& search, const Candidate& candidate,
                         std::span<const MemberState> states) {
  const int64_t epochs = search.epochs_to_screen(candidate.whole);
  double sum = 0;
  for (const MemberState& state : states_of(candidate, search.screening_folds, states)) {
    double lowest = HUGE_VAL;
    for (const EpochRecord& record : state.history.records() | std::views::take(epochs)) {
      if (record.validation_loss || !state.history.is_validated())
        lowest = std::min(lowest, record.loss());
    }
    sum += lowest;
  }
  return sum;
}

/// Many models of a system reach its noise, and then the smaller ones are the safer beyond the
/// record, and cheaper. Twice the weights must lower the loss by 9%.
double handicap(const Search& search, const Candidate& candidate) {
  const auto weights = static_cast<double>(candidate.whole.network->parameter_count());
  return search.runs_free() ? std::sqrt(std::sqrt(std::sqrt(weights))) : 1;
}

/// At most `finalists` of them, the best first. Those that a blend has no use for go on only if
/// they cost next to nothing.
std::vector<size_t> best_in_screening(const Search& search, std::vector<size_t> sound,
                                      std::span<const MemberState> states) {
  if (search.screening_epochs > 0 || search.runs_free()) {
    std::ranges::stable_sort(sound, {}, [&](size_t index) {
      const Candidate& candidate = search.candidates[index];
      return loss_in_screening(search, candidate, states) * handicap(search, candidate);
    });
    sound.resize(std::min(sound.size(), search.finalists));
    return sound;
  }
  const OutOfFold rows(search, search.screening_folds, most_values_to_blend);
  std::vector<Predictions> predictions;
  predictions.reserve(sound.size());
  for (const size_t index : sound) {
    const Predictions own = rows.predictions_of(search.candidates[index], states);
    predictions.push_back(times(own, rows.inverse_temperature(own)));
  }
  std::vector<size_t> best = best_team(rows, predictions, search.finalists, search.blends);
  if (search.blends) {
    const std::vector<double> shares = blend_weights(rows, predictions);
    const double little_work = search.candidates.front().folds.front().work() / 10;
    std::erase_if(best, [&](size_t place) {
      return shares[place] == 0 &&
             search.candidates[sound[place]].folds.front().work() > little_work;
    });
  }
  for (size_t& place : best) place = sound[place];
  return best;
}

/// A finalist that overfitted in the second half of its schedule on every screening fold leaves
/// that half out on the others.
int64_t epochs_of_finalist(const Search& search, const Candidate& candidate,
                           std::span<const MemberState> states) {
  const Spec::Hyperparameters& it = candidate.folds.front().hyperparameters;
  if (!search.blends || it.validation_stride == 1) return INT64_MAX;
  const int64_t half = divide_up(it.schedule.epochs, 2);
  const auto peaked_early = [&](const MemberState& state) { return state.kept_epoch() <= half; };
  return std::ranges::all_of(states_of(candidate, search.screening_folds, states), peaked_early)
             ? half
             : INT64_MAX;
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

bool is_sound(const Search& search, const Candidate& candidate,
              std::span<const MemberState> states) {
  for (size_t member = candidate.first_member; const Spec& spec : candidate.folds) {
    const MemberState& state = states[member++];
    if (state.is_lost()) return false;
    if (!search.most_loss || stop_of(spec, state).empty()) continue;
    if (!(state.kept().value_or(EpochRecord{}).loss() <= *search.most_loss)) return false;
  }
  return true;
}

std::vector<size_t> finalists_of(const Search& search, std::span<const MemberState> states) {
  std::vector<size_t> sound;
  for (size_t index = 0; index < search.candidates.size(); ++index) {
    if (is_sound(search, search.candidates[index], states)) sound.push_back(index);
  }
  const bool is_whole = search.screening_folds == search.folds() && search.screening_epochs == 0;
  const bool takes_all =
      sound.size() <= search.finalists && !search.work_of_finalists && !search.blends;
  if (is_whole || takes_all || sound.empty()) return sound;
  std::vector<size_t> finalists;
  double work = 0;
  for (const size_t index : best_in_screening(search, sound, states)) {
    const double more =
        work + search.candidates[index].folds.front().work() * static_cast<double>(search.folds());
    if (!finalists.empty() && more > search.work_of_finalists.value_or(HUGE_VAL)) continue;
    work = more;
    finalists.push_back(index);
  }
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
    has_ended &= admit(candidate, search.screening_folds, states, round,
                       search.epochs_to_screen(candidate.whole));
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
  for (const size_t index : finalists) {
    const Candidate& it = search.candidates[index];
    has_ended &= admit(it, search.folds(), states, round, epochs_of_finalist(search, it, states));
  }
  if (!has_ended) round.work_to_come += work_of_a_refit;
  if (!has_ended || !search.refits || finalists.empty()) return;
  const Candidate& best = search.candidates[best_of(search, finalists, states)];
  round.most_epochs[best.first_member + search.folds()] = epochs_to_refit(best, states);
}

}  // namespace nnrun::search
