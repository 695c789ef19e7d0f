#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/resolve.hpp"
#include "search/search.hpp"

namespace nnrun {

/// What a job trains for one target, or for all together.
struct TargetPlan : ResolvedJob {
  /// With one, `spec` is its first candidate's on all rows, and `job` has what all share.
  std::optional<search::Search> search;
  std::vector<KeyValues> candidate_keys;  ///< The `resolved_values` of each candidate
  std::vector<size_t> members;            ///< Of the session
};

/// What the keys of a candidate start with in a run's record, after its target's `prefix`.
std::string candidate_prefix(const std::string& prefix, size_t index);

/// For a job that `wants_search`. Data too small to hold anything out gets one network instead.
/// The models of so many `searches` share `search.max_parameters`.
TargetPlan resolve_search(Job job, const std::string& prefix, int64_t searches,
                          const SourceReader& read);

}  // namespace nnrun
