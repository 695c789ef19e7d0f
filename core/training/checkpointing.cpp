#include "training/checkpointing.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "job/keys.hpp"
#include "store/run_folder.hpp"

namespace nnrun {
namespace {

constexpr const char* version_key = "arithmetic_version";
constexpr const char* schedule_key = "train.schedule_epochs";
constexpr const char* unset_value = "unset";

bool may_change(const Ensemble& ensemble, const std::string& key) {
  return key.starts_with("backend.") || key == "train.epochs" || key == "train.patience" ||
         key == "train.checkpoint_every" ||
         (key == schedule_key && !ensemble.job.train.schedule_epochs.used);
}

std::string hashes_key(const DataFile& file) { return file.key + ".sha256"; }

std::string stored_value(const Checkpoint& checkpoint, const std::string& key) {
  const auto entry = checkpoint.premises.find(key);
  return entry == checkpoint.premises.end() ? unset_value : entry->second;
}

void require_same_data(const Ensemble& ensemble, const Checkpoint& checkpoint) {
  for (const DataFile& file : ensemble.files()) {
    if (stored_value(checkpoint, hashes_key(file)).find(file.sha256) == std::string::npos) {
      throw InputError("{}: can't resume: this isn't the {} that the run started with",
                       file.path.string(), file.key);
    }
  }
}

}  // namespace

Premises premises_of(const Ensemble& ensemble) {
  Premises premises{{version_key, std::to_string(NNRUN_ARITHMETIC_VERSION)}};
  for (const auto& [key, value] : values_without_paths(ensemble.job)) {
    if (!may_change(ensemble, key)) premises[key] = value;
  }
  for (const DataFile& file : ensemble.files()) {
    std::string& hashes = premises[hashes_key(file)];
    hashes += (hashes.empty() ? "" : " ") + file.sha256;
  }
  return premises;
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

std::optional<Override> first_schedule(const Checkpoint& checkpoint) {
  if (!checkpoint.premises.contains(schedule_key)) return std::nullopt;
  return Override{schedule_key, checkpoint.premises.at(schedule_key), "the checkpoint"};
}

void require_resumable(const Ensemble& ensemble, const Checkpoint& checkpoint) {
  require_same_data(ensemble, checkpoint);
  std::string changes;
  Premises now = premises_of(ensemble);
  // A key that nnrun has gained since changes nothing until it is given.
  for (Job job = ensemble.job; const JobKey& key : keys_of(job)) {
    if (!key.setting->given() && !checkpoint.premises.contains(key.name)) now.erase(key.name);
  }
  for (const auto& [key, before] : checkpoint.premises) now.emplace(key, unset_value);
  for (const auto& [key, value] : now) {
    const std::string before = stored_value(checkpoint, key);
    if (value != before) changes += fmt::format("{} was {} and is now {}; ", key, before, value);
  }
  if (!changes.empty()) {
    throw InputError(
        "can't resume: {}only train.epochs, train.patience, train.checkpoint_every, "
        "[backend] and the data's paths may change",
        changes);
  }
  if (checkpoint.members.size() != ensemble.members()) {
    throw InputError("can't resume: the checkpoint has {} of the job's {} members",
                     checkpoint.members.size(), ensemble.members());
  }
  if (const int64_t done = most_epochs(checkpoint.members); *ensemble.job.train.epochs < done) {
    ensemble.job.train.epochs.refuse(fmt::format("it is the total, and {} have already run", done));
  }
}

}  // namespace nnrun
