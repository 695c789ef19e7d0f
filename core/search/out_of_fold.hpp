#pragma once

#include <span>
#include <vector>

#include "search/search.hpp"
#include "train/member_state.hpp"

namespace nnrun::search {

/// Rows x outputs, fold after fold: numbers in the user's units, or the logarithms of the classes'
/// probabilities, to which any one number may be added in a row.
using Predictions = std::vector<double>;

/// The validation rows of a search's first few folds.
class OutOfFold {
 public:
  /// The search outlives it. With `most_values`, it keeps evenly spaced rows with about as many
  /// outputs.
  OutOfFold(const Search& search, size_t folds, size_t most_values = SIZE_MAX);

  /// The candidate's members on those folds have ended, and none is lost.
  Predictions predictions_of(const Candidate& candidate, std::span<const MemberState> states) const;
  /// The weighted mean of the search's criterion, or for squared errors its root. Several targets
  /// count as they do in training. Never NaN.
  double error(Predictions predictions) const;
  /// For numbers: the criterion's weighted mean on each fold that has any weight.
  std::vector<double> losses_of_folds(const Predictions& predictions) const;
  /// What the classes' scores must be multiplied by to be calibrated (Guo et al., 2017); 1 for
  /// numbers.
  double inverse_temperature(const Predictions& predictions) const;
  /// The same rows, of which those of one of the data's folds have no weight.
  OutOfFold without(size_t fold) const;

 private:
  /// `errors` come as the row's scores.
  double error_of_classes(std::span<double> errors, size_t row) const;
  double error_of_numbers(std::span<const double> predictions, size_t row) const;
  /// The folds' power mean, with the exponent 1/4.
  double error_of_free_runs(const Predictions& predictions) const;

  const Search& search_;
  const Schema& schema_;
  size_t width_;
  std::vector<std::vector<uint32_t>> rows_;  ///< Of each fold's validation split
  std::vector<double> targets_;              ///< Clipped as in training; or the classes' indices
  std::vector<double> weights_;
  double total_weight_ = 0;
};

/// Finite, even where f32 has rounded it to 0.
double log_of_probability(double probability);
Predictions times(Predictions scores, double factor);
/// Turns one row's scores into probabilities.
void softmax_in_place(std::span<double> scores);

}  // namespace nnrun::search
