#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/keys.hpp"
#include "config/run_plan.hpp"
#include "io/checkpoint.hpp"

// A run's record is all that must stay as it is for a resumed or repeated run to equal the first:
// its settings with every default resolved, and digests of its data, its split and its scaling. So
// a later release may choose other defaults, and the folder's job.toml is the user's to edit.
namespace nnrun {

namespace record_key {
inline constexpr const char* job = "job";  ///< The text of job.toml, which has the data's paths
inline constexpr const char* split = "split.sha256";
inline constexpr const char* schema = "schema.sha256";
/// "1" for a run that keeps the split of format 1.
inline constexpr const char* split_format = "split.format";
}  // namespace record_key

/// Without paths or devices, so a checkpoint's bytes don't depend on where it was written.
RunRecord record_of(const RunPlan& run_plan);
/// With the job as it was given, for the summary of the run in `folder`.
RunRecord record_of(const RunPlan& run_plan, const std::filesystem::path& folder);

/// The keys that a resumed run may set otherwise.
bool may_change(std::string_view key);

/// Whether the key is given, and with another value than the run had. It writes no paths.
bool contradicts(const JobKey& key, const RunRecord& record);

/// The folder's job.toml with these changes, and the record's settings for its defaults. Refuses by
/// name what contradicts the record.
Job job_to_resume(const std::filesystem::path& job_file, const std::vector<Override>& overrides,
                  const RunRecord& record);

/// The job as the run had it, whatever `job_file` now says. Data that has moved is looked for where
/// that file has it.
Job job_to_repeat(const std::filesystem::path& job_file, const std::vector<Override>& overrides,
                  const RunRecord& record);

/// Whether the rows are split and scaled as the record has it, if it has that.
bool has_same_rows(const RunPlan& run_plan, const RunRecord& record);

/// That of the folder's latest run, or none if it ended before its first. Throws InputError if it
/// is damaged or gone.
std::optional<Checkpoint> latest_checkpoint(const std::filesystem::path& folder);

/// Throws an InputError that names what has changed, unless the run may go on from the checkpoint.
void require_resumable(const RunPlan& run_plan, const Checkpoint& checkpoint);

}  // namespace nnrun
