#pragma once

#include "config/job.hpp"
#include "data/schema.hpp"
#include "data/table.hpp"

namespace nnrun {

/// Fills `steps.times` from the job's `time` columns, if it names any.
void read_named_time(Table& table, const Job& job, Diagnostics& diagnostics);

/// For a job that names none: takes the first of `roles.times` that only rises or falls. Where taps
/// or state would run across dates that are out of order, it asks. True if there is a time.
bool find_time(Table& table, Job& job, Diagnostics& diagnostics);

/// Cuts the timeline at its gaps, and refuses files whose rate isn't that of the others. Returns
/// how `predict` is to do the same.
SequenceRule settle_gaps(const Table& table, Timeline& timeline, Job& job,
                         Diagnostics& diagnostics);

}  // namespace nnrun
