#pragma once

#include <span>
#include <vector>

#include "config/job.hpp"
#include "data/table.hpp"

namespace nnrun {

/// The split of a run of format 1, whose files don't hold it. The table is as it was read, and the
/// job has that run's settings. Rows that the run left out are training rows here.
std::vector<Part> format1_parts(const Table& table, const Job& job);

/// Where that split would be another today.
void warn_of_format1_leaks(const Table& table, std::span<const Part> parts, const Job& job,
                           bool has_time, Diagnostics& diagnostics);

/// Whether such a run took the column as an input unless told otherwise.
bool is_format1_input(const FileColumn& column, bool has_header);

}  // namespace nnrun
