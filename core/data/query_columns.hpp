#pragma once

#include <string>
#include <vector>

#include "data/roles.hpp"
#include "data/schema.hpp"

namespace nnrun {

/// Where a file has a model's columns.
struct QueryColumns {
  NamedColumns inputs, targets, time, sequence;
  std::vector<std::string> absent_targets;
};

/// Refuses a file that lacks an input or the sequence column, or that leaves open which is meant.
QueryColumns locate_query_columns(const Schema& schema, const RowReader& reader,
                                  const Renames& renames, bool wants_targets,
                                  Diagnostics& diagnostics);

}  // namespace nnrun
