#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "search/search.hpp"
#include "train/epoch_loop.hpp"
#include "train/model.hpp"

namespace nnrun::search {

/// What became of a candidate.
struct Trial {
  size_t folds = 0;                       ///< That it trained on
  std::optional<double> screening_error;  ///< None if it diverged
  std::optional<double> error;            ///< On all folds; none unless it was a finalist
  double weight = 0;                      ///< In the model
};

struct Outcome {
  std::vector<Trial> trials;
  size_t leader = 0;            ///< The candidate with the most weight, whose schema the model has
  std::vector<size_t> members;  ///< Those of the session that are in the model
  Ensemble ensemble;
  double error = 0;  ///< The model's own, out of fold
  /// Training rows x outputs, by the model's members that didn't see the row: scaled targets, or
  /// probabilities; NaN where all did. Empty if the job's own validation rows stood in for folds.
  std::vector<double> out_of_fold;
};

/// "candidate1" for the first.
inline std::string candidate_name(size_t index) { return "candidate" + std::to_string(index + 1); }

/// Once all rounds have ended. Throws DivergenceError if every candidate has diverged.
Outcome outcome_of(const Search& search, const EpochLoop& loop);

}  // namespace nnrun::search
