#include "search/outcome.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "nnrun/math.h"
#include "search/blend.hpp"
#include "search/merge.hpp"
#include "search/race.hpp"
#include "train/divergence.hpp"
#include "train/outputs.hpp"
#include "train/programs/arrays.hpp"

namespace nnrun::search {
namespace {

[[noreturn]] void refuse_all(const Search& search, std::span<const MemberState> states) {
  const Candidate& first = search.candidates.front();
  const auto own = states.subspan(first.first_member, search.folds());
  const auto lost = std::ranges::find_if(own, &MemberState::is_lost);
  if (lost == own.end())
    throw DivergenceError("every candidate diverged, or blows up when it runs free. {}",
                          divergence_hint(first.whole));
  throw DivergenceError("every candidate diverged, the first {}. {}", lost->divergence,
                        divergence_hint(first.whole));
}

std::vector<Trial> trials_of(const Search& search, std::span<const size_t> finalists,
                             std::span<const MemberState> states) {
  const OutOfFold screening(search, search.screening_folds), all(search, search.folds());
  std::vector<Trial> trials;
  for (const Candidate& candidate : search.candidates) {
    const bool is_finalist = std::ranges::count(finalists, trials.size()) > 0;
    Trial& trial =
        trials.emplace_back(Trial{is_finalist ? search.folds() : search.screening_folds});
    if (!is_sound(search, candidate, states)) continue;
    trial.screening_error = screening.error(screening.predictions_of(candidate, states));
    if (is_finalist) trial.error = all.error(all.predictions_of(candidate, states));
  }
  return trials;
}

/// A candidate's part in a blend.
struct Share {
  double weight = 0;
  double inverse_temperature = 1;

  double factor() const { return weight * inverse_temperature; }
};

/// One for each candidate. Each is calibrated first, or an overconfident one would rule the sum.
std::vector<Share> shares_of(const Search& search, std::span<const size_t> taken,
                             const OutOfFold& rows, std::span<const MemberState> states) {
  std::vector<Share> shares(search.candidates.size());
  std::vector<Predictions> predictions;
  for (const size_t index : taken) {
    const Predictions own = rows.predictions_of(search.candidates[index], states);
    shares[index].inverse_temperature = rows.inverse_temperature(own);
    predictions.push_back(times(own, shares[index].inverse_temperature));
  }
  const std::vector<double> weights =
      (search.runs_free() ? equal_weights : blend_weights)(rows, predictions);
  for (size_t place = 0; const size_t index : taken) shares[index].weight = weights[place++];
  return shares;
}

/// For each fold, the blend that scores its rows. A blend fits the noise of few rows, so there it
/// is the one that the other folds choose.
std::vector<std::vector<Share>> shares_by_fold(const Search& search, std::span<const size_t> taken,
                                               const OutOfFold& rows,
                                               const std::vector<Share>& of_model,
                                               std::span<const MemberState> states) {
  constexpr size_t few_values = 4096;
  const Dataset& data = search.data();
  std::vector<std::vector<Share>> all(data.folds, of_model);
  if (data.folds < 2 || search.runs_free() ||
      data.train.rows * data.schema.output_width() > few_values)
    return all;
  for (size_t fold = 0; fold < data.folds; ++fold)
    all[fold] = shares_of(search, taken, rows.without(fold), states);
  return all;
}

std::vector<size_t> members_in_model(const Search& search, const Candidate& candidate,
                                     std::span<const MemberState> states) {
  const size_t refit = candidate.first_member + search.folds();
  if (search.refits) return {states[refit].is_lost() ? candidate.first_member : refit};
  std::vector<size_t> members;
  while (members.size() < search.folds())
    members.push_back(candidate.first_member + members.size());
  if (!search.runs_free()) return members;
  // Free runs differ far more from start to start than fits to a table do, and poor ones would
  // spoil the model. The best take their places, since a blend's branches have as many members.
  const auto loss_of = [&](size_t it) { return states[it].kept().value_or(EpochRecord{}).loss(); };
  std::vector<size_t> ranked = members;
  std::ranges::stable_sort(ranked, {}, loss_of);
  const double most = 4 * loss_of(ranked[(ranked.size() - 1) / 2]);
  for (auto next = ranked.begin(); size_t& member : members) {
    if (loss_of(member) > most) member = *next++;
  }
  return members;
}

/// What the merged network's member computes, but for rounding.
std::vector<double> outputs_of_fold(const Search& search, std::span<const Share> shares,
                                    const Schema& schema, size_t fold,
                                    std::span<const MemberState> states) {
  const size_t width = schema.output_width();
  const bool has_classes = schema.task == Task::classification;
  std::vector<double> sums;
  for (size_t index = 0; const Candidate& candidate : search.candidates) {
    const double weight = shares[index++].factor();
    if (weight == 0) continue;
    const std::vector<double>& own =
        states[candidate.first_member + fold].arrays.at(array::validation_outputs).values;
    sums.resize(own.size());
    for (size_t cell = 0; cell < own.size(); ++cell) {
      const size_t target = cell % width;
      sums[cell] +=
          weight *
          (has_classes ? log_of_probability(own[cell])
                       : schema.targets[target].scaling.apply(
                             candidate.whole.data->schema.targets[target].scaling.undo(own[cell])));
    }
  }
  for (size_t first = 0; has_classes && first < sums.size(); first += width)
    softmax_in_place(std::span(sums).subspan(first, width));
  return sums;
}

std::vector<double> outputs_out_of_fold(const Search& search,
                                        std::span<const std::vector<Share>> shares,
                                        const Schema& schema, std::span<const MemberState> states) {
  const Dataset& data = search.data();
  const size_t width = schema.output_width();
  std::vector<double> means(data.train.rows * width, std::nan(""));
  // An ensemble may have more members than there are folds, and then they take turns.
  for (size_t member = 0; member < search.folds(); ++member) {
    const std::vector<double> own =
        outputs_of_fold(search, shares[member % data.folds], schema, member, states);
    const size_t earlier = member / data.folds;
    const Spec& spec = search.candidates.front().folds[member];
    const Split& held_out = spec.data->validation;
    const std::vector<bool> is_predicted =
        predicted_rows(*spec.network, held_out.rows, held_out.sequences);
    for (size_t row = 0, next = 0; row < data.train.rows; ++row) {
      if (data.fold_of_row[row] != member % data.folds) continue;
      while (!is_predicted[next / width]) next += width;
      for (double& mean : std::span(means).subspan(row * width, width)) {
        const double value = own[next++];
        mean = earlier == 0 ? value : mean + (value - mean) / static_cast<double>(earlier + 1);
      }
    }
  }
  return means;
}

}  // namespace

Outcome outcome_of(const Search& search, const EpochLoop& loop) {
  const std::span<const MemberState> states = loop.states();
  const std::vector<size_t> finalists = finalists_of(search, states);
  if (finalists.empty()) refuse_all(search, states);
  std::vector<Trial> trials = trials_of(search, finalists, states);
  const OutOfFold sample(search, search.folds(), most_values_to_blend);
  const std::vector<size_t> taken =
      search.blends ? finalists : std::vector{best_of(search, finalists, states)};
  const std::vector<Share> shares = shares_of(search, taken, sample, states);
  for (const size_t index : taken) trials[index].weight = shares[index].weight;

  std::vector<size_t> order = finalists, members;
  std::erase_if(order, [&](size_t index) { return trials[index].weight == 0; });
  std::ranges::stable_sort(order, std::greater(), [&](size_t it) {
    // Rounding errors add up over a free run, so the most precise network sets the blend's type.
    const bool is_precise = search.candidates[it].whole.method.type == Type::f64;
    return std::pair(trials[it].weight, search.runs_free() && is_precise);
  });
  const OutOfFold rows(search, search.folds());
  std::vector<Branch> branches;
  std::vector<Predictions> predictions;
  std::vector<double> weights;
  for (const size_t index : order) {
    const Candidate& candidate = search.candidates[index];
    const Spec& spec = candidate.whole;
    Ensemble own{spec.method.type, spec.data->schema, *spec.network};
    for (const size_t member : members_in_model(search, candidate, states))
      own.members.push_back(loop.weights_of(members.emplace_back(member)));
    branches.push_back({candidate_name(index), std::move(own), shares[index].factor()});
    predictions.push_back(rows.predictions_of(candidate, states));
    weights.push_back(shares[index].factor());
  }
  Outcome outcome{trials, order.front(), members, merged(branches),
                  rows.error(blended(predictions, weights))};
  if (search.data().folds > 0)
    outcome.out_of_fold =
        outputs_out_of_fold(search, shares_by_fold(search, taken, sample, shares, states),
                            outcome.ensemble.schema, states);
  return outcome;
}

}  // namespace nnrun::search
