#pragma once

#include "data/remarks.hpp"
#include "data/table.hpp"
#include "job/job.hpp"

namespace nnrun {

/// Reads the job's files. No row is left out yet.
Table collect_rows(const Job& job, Remarks& remarks);

}  // namespace nnrun
