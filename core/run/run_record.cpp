#include "run/run_record.hpp"

#include <nlohmann/json.hpp>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/named.hpp"
#include "base/sha256.hpp"
#include "io/readers/sources.hpp"
#include "optim/optimizers.hpp"
#include "run/run_folder.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

constexpr const char* version_key = "arithmetic_version";

std::string hashes_key(const DataFile& file) { return file.key + ".sha256"; }

std::string stored_value(const RunRecord& record, const std::string& key) {
  const auto entry = record.find(key);
  return entry == record.end() ? "unset" : entry->second;
}

/// The first target's; under `target_prefix` what another chose otherwise; and under
/// `candidate_prefix` what a search's candidates add.
KeyValues settings_of(const RunPlan& run_plan) {
  KeyValues settings = resolved_values(run_plan.job);
  for (size_t index = 0; const TargetPlan& target : run_plan.targets) {
    const std::string prefix = target_prefix(index++);
    const KeyValues own = resolved_values(target.job);
    for (const auto& [key, value] : own) {
      const bool is_the_targets_own = key == "data.targets" || key == "data.ignore";
      if (value != stored_value(settings, key) && !is_the_targets_own)
        settings[prefix + key] = value;
    }
    for (size_t candidate = 0; candidate < target.candidate_keys.size(); ++candidate) {
      for (const auto& [key, value] : target.candidate_keys[candidate]) {
        if (value != stored_value(own, key) || key == "train.optimizer")
          settings[candidate_prefix(prefix, candidate) + key] = value;
      }
    }
  }
  std::erase_if(settings, [](const auto& entry) {
    return entry.first.starts_with("backend.") || entry.first == "train.checkpoint_every";
  });
  if (run_plan.job.is_custom() || settings.contains("data.inputs")) return settings;
  settings["data.inputs"] =
      form::write_list(run_plan.targets.front().spec.data->schema.of_files().inputs,
                       [](const InputColumn& it) { return toml_string(it.name); });
  return settings;
}

/// A fraction is a setting. Sources have their paths from the job, and their digests in the record.
bool names_sources(std::string_view key, std::string_view value) {
  return (key.ends_with("data.train") || key.ends_with("data.validation") ||
          key.ends_with("data.test")) &&
         value.find('"') != value.npos;
}

Recorded recorded_in(const RunRecord& record) {
  Recorded recorded{record, record.contains(record_key::split_format)};
  std::erase_if(recorded.values, [](const auto& it) { return names_sources(it.first, it.second); });
  return recorded;
}

/// So that the job file, which `resume` writes again, still trains this run.
Job with_its_schedule(Job job) {
  Setting<int64_t>& length = job.train.schedule_epochs;
  // A job that gives its epochs would get a constant rate by default.
  if (job.train.epochs.given() && !job.train.schedule.given() && *job.train.schedule != "constant")
    job.train.schedule.where = "the run's record";
  const bool has_end = *job.train.schedule == "cosine" || *job.train.schedule == "linear";
  if (has_end && !length.given() && *length != *job.train.epochs) length.where = "the run's record";
  return job;
}

bool has_all_files(const Job& job) {
  try {
    for (const auto* sources :
         {&*job.data.train, &job.data.validation->sources, &job.data.test->sources})
      expand_globs(*sources, job.data.train, job.data);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

void require_same_data(const RunRecord& now, const RunRecord& before, const RunPlan& run_plan) {
  for (const DataFile& file : run_plan.files()) {
    if (stored_value(before, hashes_key(file)).find(file.sha256) == std::string::npos) {
      throw InputError("{}: can't resume: this isn't the {} that the run started with",
                       file.path.string(), file.key);
    }
  }
  for (const std::string key : {"data.train", "data.validation", "data.test"}) {
    if (stored_value(now, key + ".sha256") == stored_value(before, key + ".sha256")) continue;
    throw InputError("can't resume: {} lacks some of the run's files, or has another order", key);
  }
}

}  // namespace

RunRecord record_of(const RunPlan& run_plan) {
  RunRecord record = settings_of(run_plan);
  record[version_key] = std::to_string(NNRUN_ARITHMETIC_VERSION);
  for (const DataFile& file : run_plan.files()) {
    std::string& hashes = record[hashes_key(file)];
    hashes += (hashes.empty() ? "" : " ") + file.sha256;
  }
  Sha256 split, schema;
  for (const TargetPlan& target : run_plan.targets) {
    split.add(target.spec.data->split_digest);
    schema.add(schema_to_json(target.spec.data->schema).dump());
  }
  record[record_key::split] = split.finish();
  record[record_key::schema] = schema.finish();
  if (run_plan.job.data.is_format1) record[record_key::split_format] = "1";
  return record;
}

RunRecord record_of(const RunPlan& run_plan, const fs::path& folder) {
  RunRecord record = record_of(run_plan);
  // JSON can't hold a path that isn't UTF-8.
  if (std::string text = job_text(run_plan.job, folder); is_utf8(text))
    record[record_key::job] = std::move(text);
  return record;
}

bool may_change(std::string_view key) {
  return key.starts_with("backend.") || key == "train.epochs" || key == "train.patience" ||
         key == "train.checkpoint_every" || key == "data.on_above";
}

bool contradicts(const JobKey& key, const RunRecord& record) {
  if (!key.setting->given() || may_change(key.name)) return false;
  const std::string value = key.write(), stored = stored_value(record, key.name);
  // Format 1 had no such keys, and read its data as these values do.
  const bool is_as_in_format1 = (key.name == "data.merge_spellings" && value == "false") ||
                                (key.name == "data.missing_codes" && value == "[]");
  if (is_as_in_format1 && !record.contains(record_key::split)) return false;
  if (key.name == "train.optimizer") {
    const Optimizer* named = find_named(all_optimizers(), value.substr(1, value.size() - 2));
    if (named != nullptr && toml_string(named->name) == stored) return false;
  }
  return value != stored && value != R"("auto")";
}

Job job_to_resume(const fs::path& job_file, const std::vector<Override>& overrides,
                  const RunRecord& record) {
  Job job = load_job(job_file, overrides, recorded_in(record));
  if (!record.contains(version_key)) return job;  // Nothing was trained.
  std::string changes;
  for (const JobKey& key : keys_of(job, [](const fs::path&) { return std::string(); })) {
    if (!contradicts(key, record)) continue;
    changes += fmt::format("{} was {} and is now {}; ", key.name, stored_value(record, key.name),
                           key.write());
  }
  const KeyValues now = resolved_values(job);
  for (const auto& [key, value] : record) {
    if ((key.starts_with("layers.") && key.ends_with(".size")) || key.starts_with("inputs.")) {
      if (!now.contains(key)) changes += fmt::format("{} was {} and is now unset; ", key, value);
    }
  }
  if (changes.empty()) return with_its_schedule(std::move(job));
  throw InputError(
      "can't resume: {}only train.epochs, train.patience, train.checkpoint_every, "
      "data.on_above, [backend] and the data's paths may change",
      changes);
}

Job job_to_repeat(const fs::path& job_file, const std::vector<Override>& overrides,
                  const RunRecord& record) {
  const Recorded recorded = recorded_in(record);
  if (!record.contains(record_key::job)) return load_job(job_file, overrides, recorded);
  Job job = parse_job(record.at(record_key::job), job_file, overrides, recorded);
  if (std::error_code absent; has_all_files(job) || !exists(job_file, absent)) return job;
  const DataSettings moved = load_job(job_file, overrides).data;
  job.data.train = moved.train;
  if (!job.data.validation->sources.empty()) job.data.validation = moved.validation;
  if (!job.data.test->sources.empty()) job.data.test = moved.test;
  return job;
}

bool has_same_rows(const RunPlan& run_plan, const RunRecord& record) {
  if (!record.contains(record_key::split)) return true;
  const RunRecord now = record_of(run_plan);
  return now.at(record_key::split) == record.at(record_key::split) &&
         now.at(record_key::schema) == stored_value(record, record_key::schema);
}

std::optional<Checkpoint> latest_checkpoint(const std::filesystem::path& folder) {
  const std::filesystem::path file = file_of_latest_run(folder, run_file::checkpoint);
  try {
    if (exists(file)) return load_checkpoint(file);
    if (!exists(file_of_latest_run(folder, run_file::model))) return std::nullopt;
    throw InputError("{}: can't resume: it is gone", file.string());
  } catch (const InputError& error) {
    throw InputError("{}\nNothing was changed. Put a copy back, or train anew with: nnrun {}",
                     error.what(), file_of_latest_run(folder, run_file::job).string());
  }
}

void require_resumable(const RunPlan& run_plan, const Checkpoint& checkpoint) {
  const RunRecord now = record_of(run_plan);
  require_same_data(now, checkpoint.record, run_plan);
  if (const std::string before = stored_value(checkpoint.record, version_key);
      before != now.at(version_key)) {
    throw InputError("can't resume: {} was {} and is now {}", version_key, before,
                     now.at(version_key));
  }
  if (!has_same_rows(run_plan, checkpoint.record)) {
    throw InputError(
        "can't resume: the rows would be split or scaled otherwise than at the run's start. Put "
        "back any key that was taken out of its job.toml");
  }
  if (checkpoint.members.size() != run_plan.members()) {
    throw InputError("can't resume: the checkpoint has {} of the job's {} members",
                     checkpoint.members.size(), run_plan.members());
  }
  for (size_t member = 0; const MemberState& state : checkpoint.members) {
    if (run_plan.spec_of(member++).hyperparameters.epochs >= state.history.epochs()) continue;
    run_plan.job.train.epochs.refuse(
        fmt::format("it is the total, and {} have already run", most_epochs(checkpoint.members)));
  }
}

}  // namespace nnrun
