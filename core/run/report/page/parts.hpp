#pragma once

#include "run/report/page/page.hpp"

// The parts of the page, each as markup.
namespace nnrun::page {

std::string score_table(const Summary& summary);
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
