#pragma once

#include "run/report/page/page.hpp"

// The parts of the page, each as markup.
namespace nnrun::page {

/// `baseline` has an entry for each of `splits`.
std::string score_table(std::span<const Metrics> splits, const Baseline& baseline);
/// Empty but for a forecast of several steps.
std::string horizon_plots(const Metrics& metrics, const Baseline& baseline);
std::string importance_table(const Importance& importance);
/// `rows` says which are summed.
std::string daily_plot(const DailyTotals& totals, std::string_view rows);
std::string loss_plots(const Subject& subject);
std::string member_table(std::span<const MemberSummary> members);
std::string trial_plots(std::span<const SearchSummary> searches);
/// With `has_feedback`, the predictions are those of a free run.
std::string fit_plots(const Fit& fit, bool has_feedback);
std::string confusion_matrix(const Confusion& confusion);
/// Empty if there is neither an interval nor a probability to draw.
std::string calibration_plots(const Summary& summary, const Findings& findings);
std::string network_drawing(const Subject& subject);

}  // namespace nnrun::page
