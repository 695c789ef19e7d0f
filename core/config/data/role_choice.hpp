#pragma once

#include "base/error.hpp"
#include "config/job.hpp"
#include "data/roles.hpp"

namespace nnrun {

/// Thrown at the first file's header: the job must be planned again, with `ensemble.per_target`.
struct SeveralLabelColumns : InputError {
  SeveralLabelColumns() : InputError("several columns of labels need ensemble.per_target") {}
};

/// What each column of the first training file is for.
Roles assign_roles(const Job& job, const RowReader& reader, const Renames& renames,
                   Diagnostics& diagnostics);

/// What the job's sources are to be read with.
ReadOptions read_options(const Job& job);

}  // namespace nnrun
