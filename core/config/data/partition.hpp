#pragma once

#include <vector>

#include "config/job.hpp"
#include "data/split_units.hpp"

namespace nnrun {

/// The part of each row. It depends on `data.split_seed`, not on `seed`. Training rows that a
/// held-out file has too lose their target. `timeline` is null unless the job `needs_timeline`.
std::vector<Part> partition_rows(Table& table, const Timeline* timeline, Job& job, Folds& folds,
                                 Diagnostics& diagnostics);

/// Of the rows before anything is held out of `data.train`.
std::vector<Part> parts_by_source(const Table& table);

}  // namespace nnrun
