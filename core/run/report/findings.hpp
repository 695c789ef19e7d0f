#pragma once

#include <span>
#include <vector>

#include "run/report/confusion.hpp"
#include "run/report/fit.hpp"
#include "run/report/reliability.hpp"

namespace nnrun {

/// What report.html shows of a model's predictions, beyond their metrics. It is gathered while
/// those are computed, since the predictions aren't kept.
struct Findings {
  static constexpr size_t most_fits = 8;

  /// Of many targets, those whose RMSE is the largest share of the baseline's.
  std::vector<Fit> fits;
  std::vector<double> error_shares;        ///< That share, for each of `fits`
  std::vector<Confusion> confusions;       ///< Of the first `most_fits` columns of labels
  std::vector<Reliability> reliabilities;  ///< Likewise

  /// Adds one ensemble's plots, given its metrics and its baseline's on the same split.
  void add_plots(const Scoring& scoring, std::span<const double> predictions,
                 const Metrics& metrics, const Metrics& baseline);
};

}  // namespace nnrun
