#include <fmt/format.h>

#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

std::string trial_chart(const SearchSummary& search) {
  std::vector<Point> taken, others;
  Interval errors;
  for (double number = 0; const TrialSummary& trial : search.trials) {
    ++number;
    if (!trial.screening_error || !is_drawable(*trial.screening_error)) continue;
    errors.include(*trial.screening_error);
    (trial.weight > 0 ? taken : others).push_back({number, *trial.screening_error});
  }
  const bool is_wide = errors.low > 0 && errors.high > 10 * errors.low;
  const Interval numbers{1, static_cast<double>(search.trials.size())};
  Chart chart({"candidate", numbers, Scale::Kind::whole_numbers},
              {search.measure + (is_wide ? " (log scale)" : ""), errors,
               is_wide ? Scale::Kind::logarithmic : Scale::Kind::linear, 0.08});
  chart.dots(others, "trial");
  chart.dots(taken, "best");
  return chart.finish("losses", {search.target.empty() ? "Candidates" : quoted_name(search.target),
                                 "the held-out rows that all were screened on",
                                 {{"dot best", "in the model"}, {"dot trial", "left out"}}});
}

std::string trial_table(const SearchSummary& search) {
  constexpr size_t most_rows = 50;
  std::string head = element("th", "Candidate", "text"), rows;
  for (const char* title : {"Parameters", "Screening error", "Error on all folds", "Weight"})
    head += element("th", title);
  for (size_t index = 0; index < std::min(search.trials.size(), most_rows); ++index) {
    const TrialSummary& trial = search.trials[index];
    std::string row = element("td", fmt::format("{}: {}", index + 1, escaped(trial.text)), "text");
    for (const std::string& cell :
         {grouped(trial.parameters),
          trial.screening_error ? figure(*trial.screening_error) : "diverged",
          figure(trial.error.value_or(std::nan(""))),
          trial.weight > 0 ? percent(trial.weight) : "–"}) {
      row += element("td", cell);
    }
    rows += element("tr", row, trial.screening_error ? "" : "bad") + "\n";
  }
  return table(element("tr", head), element("tbody", rows), "members");
}

}  // namespace

std::string trial_plots(std::span<const SearchSummary> searches) {
  constexpr size_t most_searches = 4;
  std::string markup;
  for (const SearchSummary& search : searches.first(std::min(searches.size(), most_searches))) {
    if (search.trials.size() > 1)
      markup += element("div", trial_chart(search), "plots") + trial_table(search);
  }
  return markup + note(
                      "The losses are those of the leading candidate. trials.csv has every "
                      "candidate’s keys.");
}

}  // namespace nnrun::page
