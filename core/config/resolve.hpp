#pragma once

#include <string>
#include <vector>

#include "config/job.hpp"
#include "data/reader.hpp"
#include "train/spec.hpp"

namespace nnrun {

/// A job with its data read and every default chosen.
struct ResolvedJob {
  Job job;
  Spec spec;                           ///< Of its first member
  std::vector<std::string> automatic;  ///< What each name that was "auto" stands for
};

/// Throws InputError, at the key's line, for a job that can't be run as it is written.
ResolvedJob resolve(Job job, const SourceReader& read);

}  // namespace nnrun
