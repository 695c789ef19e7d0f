#pragma once

// Bayesian regularization (MacKay, 1992; Foresee and Hagan, 1997) minimizes beta times the squared
// errors plus alpha times the squared weights, and estimates the two afresh at each iteration.
namespace nnrun::lm {

struct Problem {
  double weights = 0;
  double targets = 0;   ///< Those that training scores with a weight above 0
  double variance = 0;  ///< Of the training rows' targets, each around its column's mean
};

struct Evidence {
  double gamma = 0;  ///< The number of weights that the data determines
  double decay = 0;  ///< alpha / beta
  double noise = 1;  ///< 1 / beta
};

/// A first guess, from sums of squares.
Evidence first_evidence(const Problem& problem, double errors, double weights);
/// `inverse_trace` is that of J'J with the `last` decay on its diagonal.
Evidence next_evidence(const Problem& problem, const Evidence& last, double errors, double weights,
                       double inverse_trace);

}  // namespace nnrun::lm
