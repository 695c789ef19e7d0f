#pragma once

#include <string>
#include <vector>

#include "data/query.hpp"
#include "data/roles.hpp"

namespace nnrun {

/// Where a file has a model's columns.
struct QueryColumns {
  NamedColumns inputs, targets, time, sequence;
  NamedColumns kept;  ///< By the names that they are printed under
  std::vector<std::string> absent_targets;

  bool has_time(const Schema& schema) const {
    return !time.empty() && time.size() == schema.time_columns.size();
  }
  /// Those that stand before the predictions, each once.
  NamedColumns printed() const;
};

/// Whether its columns are called x1, y1 and so on, as those of a model that was trained on arrays.
bool has_array_names(const Schema& schema);

/// Refuses a file that lacks an input or the sequence column, or that leaves open which is meant.
QueryColumns locate_query_columns(const Schema& schema, const RowReader& reader,
                                  const Renames& renames, const QueryOptions& options,
                                  Diagnostics& diagnostics);

}  // namespace nnrun
