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

void require_same_files_and_task(const ResolvedJob& first, const ResolvedJob& later);

/// For a key with entries by target, where "" is every target: refuses a name that is none.
void require_target(const std::string& name, const SettingBase& key, const DataSettings& settings,
                    const Schema& schema);

/// Of such a key, or null.
template <typename Entry>
const Entry* entry_for(const std::string& target, const std::map<std::string, Entry>& entries) {
  const auto found = entries.find(entries.contains(target) ? target : "");
  return found == entries.end() ? nullptr : &found->second;
}

/// Targets that have the same rows have the same inputs, which are then held once.
std::shared_ptr<const Dataset> sharing_inputs(const Dataset& first, Dataset later);

}  // namespace nnrun
