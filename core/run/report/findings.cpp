#include "run/report/findings.hpp"

#include "run/report/forecast_fit.hpp"
#include "run/report/worst.hpp"

namespace nnrun {

void Findings::add_plots(const Scoring& scoring, std::span<const double> predictions,
                         const Metrics& metrics, const Metrics& baseline) {
  if (scoring.schema.task == Task::classification) {
    if (confusions.size() < most_fits) confusions.push_back(confusion_of(scoring, predictions));
    return;
  }
  std::vector<double> shares = std::exchange(error_shares, {});
  for (size_t target = 0; target < metrics.per_target.size(); ++target) {
    shares.push_back(main_score(metrics.per_target[target].second) /
                     main_score(baseline.per_target[target].second));
  }
  const auto own_fit = scoring.schema.forecast ? forecast_fit_of : fit_of;
  std::vector<Fit> earlier = std::exchange(fits, {});
  for (const size_t place : worst_of(shares, most_fits)) {
    error_shares.push_back(shares[place]);
    fits.push_back(place < earlier.size() ? std::move(earlier[place])
                                          : own_fit(scoring, predictions, place - earlier.size()));
  }
}

}  // namespace nnrun
