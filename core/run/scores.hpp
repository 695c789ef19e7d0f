#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "run/report/findings.hpp"
#include "run/report/summary.hpp"
#include "run/report/test_predictions.hpp"
#include "train/evaluator.hpp"

namespace nnrun {

/// What is wrong with some outputs.
struct Flaws {
  /// Where a simulation blows up. With feedback, it needn't overflow for that.
  std::optional<std::string> blow_up;
  bool has_non_finite = false;

  bool any() const { return blow_up || has_non_finite; }
};

/// An ensemble's pass over one split.
struct SplitScores {
  Metrics metrics;
  Flaws of_mean;
  std::vector<Flaws> of_members;
  std::vector<double> predictions;  ///< Only of the split that is plotted
  Reliability reliability;          ///< Likewise, for classes
};

/// Scores the ensembles of one plan. Their outputs pass through it a block at a time.
class EnsembleScorer {
 public:
  using Members = std::span<const std::vector<double>>;

  /// The evaluator outlives it, and the plan also its results. A search's `Outcome::out_of_fold`
  /// takes the place of validation rows.
  EnsembleScorer(const Plan& plan, int64_t score_from, const Evaluator& evaluator,
                 bool takes_median, std::span<const double> out_of_fold = {});

  SplitScores on_training_rows(Members members) const { return score(members, 0); }
  /// On the held-out rows. None for classes.
  std::vector<Calibration> calibrate(Members members) const;
  /// Adds an ensemble's metrics and findings to those of the other targets. A simulation that blows
  /// up draws a warning, since the model may still serve one step ahead.
  TestPredictions add_scores(Summary& summary, Findings& findings, Members members,
                             SplitScores training) const;
  /// Adds the metrics of the model that training started from.
  void add_scores_before(Summary& summary, Members members) const;

 private:
  SplitScores score(Members members, size_t part, FeedbackMode mode = FeedbackMode::closed) const;

  const Plan& plan_;
  const Evaluator& evaluator_;
  bool takes_median_;
  std::span<const double> out_of_fold_;
  std::vector<Scoring> scorings_;  ///< For each of `splits_of` its data
  size_t plotted_;                 ///< The split that training saw least of
};

}  // namespace nnrun
