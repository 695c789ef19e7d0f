#pragma once

#include <memory>
#include <vector>

#include "config/resolve.hpp"

// A job whose targets each have networks of their own.
namespace nnrun {

/// For each target, the job that has it alone, with the same inputs.
std::vector<Job> jobs_for_each_target(const Job& job, const SourceReader& read);

/// What the first target's plan settled, but with what the user wrote wherever targets may differ.
Job whole_job(const Job& given, Job settled);

void require_same_files(const ResolvedJob& first, const ResolvedJob& later);

/// Targets that have the same rows have the same inputs, which are then held once.
std::shared_ptr<const Dataset> sharing_inputs(const Dataset& first, Dataset later);

}  // namespace nnrun
