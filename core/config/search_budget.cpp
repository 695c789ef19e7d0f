#include "config/search_budget.hpp"

#include <algorithm>

#include "config/portfolio.hpp"

namespace nnrun {
namespace {

/// A normal search may take the work of so many fits of its first candidate, and beyond that an
/// allowance that is some seconds on two cores.
constexpr double fits = 10, allowance = 5.5e11;
constexpr double most_for_screening = 0.4;
constexpr int64_t usual_finalists = 6;

}  // namespace

size_t settle_budget(Job& job, std::span<const search::Candidate> candidates, bool takes_all) {
  SearchSettings& search = job.search;
  const int64_t folds = std::ssize(candidates.front().folds);
  if (takes_all || *search.effort != Effort::normal) {
    search.screening_folds.choose(folds);
    search.finalists.choose(usual_finalists);
    return takes_all || *search.effort == Effort::best ? candidates.size() : 1;
  }
  const double first = candidates.front().folds.front().work();
  const double budget = allowance + fits * first * std::max(static_cast<double>(folds) / 5, 1.0);
  size_t count = 0;
  double on_a_fold = 0;
  for (const search::Candidate& candidate : candidates) {
    const double more = on_a_fold + candidate.folds.front().work();
    if (count > 0 && more > most_for_screening * budget) break;
    on_a_fold = more;
    ++count;
  }
  // Networks with taps or state aren't blended.
  int64_t screening = folds, finalists = job.is_sequential() ? 1 : usual_finalists;
  const auto is_too_dear = [&] {
    return static_cast<double>(screening) * on_a_fold +
               static_cast<double>(finalists * (folds - screening)) * first >
           budget;
  };
  const bool affords_all = !is_too_dear();
  if (finalists == 1 && !affords_all) screening = 1;
  while (4 * (screening - 1) >= folds && is_too_dear()) --screening;
  while (finalists > 3 && is_too_dear()) --finalists;
  while (screening > 1 && is_too_dear()) --screening;
  // A blend of two gains more than anything else that the work could buy.
  if (is_too_dear() && finalists > 2) finalists = 2;
  // Two folds in five show which candidates a blend has no use for.
  const int64_t few_folds = std::max<int64_t>(2 * folds / 5, 1);
  const search::Candidate& leader = candidates.front();
  const size_t their_rows = leader.folds.front().data->validation.rows *
                            std::clamp<size_t>(leader.whole.data->folds, 1, few_folds);
  if (!job.is_sequential() && their_rows >= rows_to_compare_on) {
    screening = std::min(screening, few_folds);
    if (affords_all) finalists = static_cast<int64_t>(count);
  }
  search.screening_folds.choose(screening);
  search.finalists.choose(finalists);
  return count;
}

}  // namespace nnrun
