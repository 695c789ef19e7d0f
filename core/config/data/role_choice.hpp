#pragma once

#include "config/job.hpp"
#include "data/roles.hpp"

namespace nnrun {

/// What each column of the first training file is for.
Roles assign_roles(const Job& job, const RowReader& reader, const Renames& renames,
                   Diagnostics& diagnostics);

/// What the job's sources are to be read with.
ReadOptions read_options(const Job& job);

}  // namespace nnrun
