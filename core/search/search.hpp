#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "train/spec.hpp"

// Candidates are trained on folds, and chosen or blended by their errors on the rows that they
// didn't see. Everything here is a pure function of the members' states.
namespace nnrun::search {

/// One way to train a network.
struct Candidate {
  Spec whole;               ///< On all training rows, with the job's own held-out rows
  std::vector<Spec> folds;  ///< As many for each candidate, and with the same rows
  size_t first_member = 0;  ///< In the session, where `whole` follows the folds if it is refitted
};

struct Search {
  std::vector<Candidate> candidates;
  /// All train on the first few folds, and only the finalists on the rest.
  size_t screening_folds = 1;
  /// Above 0, least squares has only so many epochs until it is a finalist.
  int64_t screening_epochs = 0;
  size_t finalists = 1;
  /// A finalist after the best is passed over if it would take their work above this.
  std::optional<double> work_of_finalists;
  /// For models that run free: a validation loss above this is a blow-up.
  std::optional<double> most_loss;
  bool blends = false;
  /// The model is one network: the best candidate, trained again on all rows.
  bool refits = false;
  const Loss* criterion = nullptr;  ///< What candidates are compared by
  /// In its place, for loads that are mostly off: `load_mismatch`.
  bool matches_loads = false;

  bool runs_free() const { return most_loss.has_value(); }
  size_t folds() const { return candidates.front().folds.size(); }
  int64_t epochs_to_screen(const Spec& spec) const {
    // A schedule would be cut off before it has brought its rate down.
    return screening_epochs > 0 && spec.method.optimizer->is_least_squares() ? screening_epochs
                                                                             : INT64_MAX;
  }
  const Dataset& data() const { return *candidates.front().whole.data; }
};

/// `spec` with other rows.
inline Spec on_rows(Spec spec, std::shared_ptr<const Dataset> data) {
  const bool takes_all = spec.batch == spec.examples();
  spec.data = std::move(data);
  spec.batch = takes_all ? spec.examples() : std::min(spec.batch, spec.examples());
  if (spec.data->validation.rows == 0) spec.hyperparameters.patience = 0;
  return spec;
}

}  // namespace nnrun::search
