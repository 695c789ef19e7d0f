#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/facts.hpp"
#include "config/resolve_search.hpp"
#include "search/outcome.hpp"

// What a search tells of itself.
namespace nnrun {

struct TrialSummary : search::Trial {
  std::string text;  ///< Its `candidate_text`
  int64_t parameters = 0;
  KeyValues keys;  ///< Those in which candidates differ
};

struct SearchSummary {
  std::string target;   ///< Empty unless each has its own
  std::string measure;  ///< Of the errors, such as "rmse"
  std::vector<TrialSummary> trials;
  double error = 0;  ///< The model's
  size_t screening_folds = 0, folds = 0;
  bool has_folds = true;  ///< Otherwise its "folds" are seeds, on the same validation rows
  bool refits = false;
  size_t members = 0;  ///< Of the model
  bool takes_median = false;
};

/// "8-128-128-1, mish, periodic embedding; adamw on mse, 64 epochs"
std::string candidate_text(const Spec& spec);
/// What is to be tried, and how.
std::vector<Fact> search_facts(const search::Search& search);

SearchSummary summary_of(const TargetPlan& target, const search::Outcome& outcome);
/// What was tried, and what the model is made of.
std::vector<Fact> search_ending(std::span<const SearchSummary> searches);

inline constexpr std::string_view trial_columns =
    "candidate,target,measure,screening_error,error,weight,folds,parameters";
/// Empty without a search.
std::string trials_csv(std::span<const SearchSummary> searches);

}  // namespace nnrun
