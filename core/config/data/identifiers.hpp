#pragma once

#include "config/job.hpp"
#include "data/table.hpp"

namespace nnrun {

/// Takes out of the default inputs what no network can learn from: identifiers, free text and empty
/// columns. An identifier of subjects that have several rows each becomes the `group`.
void remove_identifiers(Table& table, Job& job, Diagnostics& diagnostics);

}  // namespace nnrun
