#pragma once

#include "data/diagnostics.hpp"
#include "data/table.hpp"
#include "job/job.hpp"

namespace nnrun {

/// Reads the job's files. No row is left out yet.
Table collect_rows(const Job& job, Diagnostics& diagnostics);

}  // namespace nnrun
