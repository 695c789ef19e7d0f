#pragma once

#include <vector>

#include "config/job.hpp"
#include "data/reader.hpp"

namespace nnrun {

/// For each target, the job that has it alone, with the same inputs. It looks at the columns of the
/// first training file.
std::vector<Job> jobs_for_each_target(const Job& job, const SourceReader& read);

}  // namespace nnrun
