#pragma once

#include <vector>

#include "config/job.hpp"
#include "config/value.hpp"

namespace nnrun {

namespace form {

/// A table with a list of values for each of some other keys.
struct Axes {
  static Grid read(const JobValue& value);
  static std::string write(const Grid& grid);
};

}  // namespace form

/// Whether it gives the layers' sizes or their cell.
bool names_network(const Job& job);
/// Whether each row is predicted from many taps, and from nothing else.
bool has_window(const Job& job);
/// Whether it has a [search] table, or leaves the network of a table or a window open.
bool wants_search(const Job& job);
void rule_out_search(Job& job, std::string_view reason);

/// The job with each combination of the values in `search.over`, as if they were given.
std::vector<Job> grid_points(const Job& job);

/// Sets those of the keys that aren't given, so that no default replaces them.
void prefer(Job& job, const KeyValues& values);

/// Leaves what the candidates choose out of the job's own defaults.
void leave_to_candidates(Job& job);

}  // namespace nnrun
