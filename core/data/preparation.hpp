#pragma once

#include <optional>

#include "data/arrangement.hpp"
#include "data/missing_codes.hpp"

namespace nnrun {

/// What the rules have made of a table.
struct Preparation {
  Arrangement arrangement;
  std::optional<SequenceRule> sequences;
  ColumnCodes input_codes, target_codes;                   ///< Those of the training rows
  std::vector<ColumnSummary> whole_inputs, whole_targets;  ///< Of all rows, as they were read
};

/// Applies the rules for times, columns, splits and missing values, in their order, and `choose`s
/// the defaults that follow from them.
Preparation prepare(Table& table, Job& job, Diagnostics& diagnostics);

}  // namespace nnrun
