#include "training/checkpointing.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace nnrun {
namespace {

constexpr const char* version_key = "arithmetic_version";
constexpr const char* schedule_key = "train.schedule_epochs";

bool may_change(const Plan& plan, const std::string& key) {
  return key.starts_with("backend.") || key == "train.epochs" || key == "train.patience" ||
         key == "train.checkpoint_every" ||
         (key == schedule_key && !plan.job.train.schedule_epochs.used);
}

std::string hashes_key(const DataFile& file) { return file.key + ".sha256"; }

std::string stored_value(const Checkpoint& checkpoint, const std::string& key) {
  const auto entry = checkpoint.premises.find(key);
  return entry == checkpoint.premises.end() ? "unset" : entry->second;
}

void require_same_data(const Plan& plan, const Checkpoint& checkpoint) {
  for (const DataFile& file : plan.data.files) {
    if (stored_value(checkpoint, hashes_key(file)).find(file.sha256) == std::string::npos) {
      throw InputError("{}: can't resume: this isn't the {} that the run started with",
                       file.path.string(), file.key);
    }
  }
}

}  // namespace

std::map<std::string, std::string> premises_of(const Plan& plan) {
  std::map<std::string, std::string> premises{
      {version_key, std::to_string(NNRUN_ARITHMETIC_VERSION)}};
  for (const auto& [key, value] : values_without_paths(plan.job)) {
    if (!may_change(plan, key)) premises[key] = value;
  }
  for (const DataFile& file : plan.data.files) {
    std::string& hashes = premises[hashes_key(file)];
    hashes += (hashes.empty() ? "" : " ") + file.sha256;
  }
  return premises;
}

std::optional<Override> first_schedule(const Checkpoint& checkpoint) {
  if (!checkpoint.premises.contains(schedule_key)) return std::nullopt;
  return Override{schedule_key, checkpoint.premises.at(schedule_key), "the checkpoint"};
}

void require_resumable(const Plan& plan, const Checkpoint& checkpoint) {
  require_same_data(plan, checkpoint);
  std::string changes;
  for (const auto& [key, value] : premises_of(plan)) {
    const std::string before = stored_value(checkpoint, key);
    if (value != before) changes += fmt::format("{} was {} and is now {}; ", key, before, value);
  }
  if (!changes.empty()) {
    throw InputError(
        "can't resume: {}only train.epochs, train.patience, train.checkpoint_every, "
        "[backend] and the data's paths may change",
        changes);
  }
  if (const int64_t done = checkpoint.history.epochs(); *plan.job.train.epochs < done) {
    plan.job.train.epochs.refuse(fmt::format("it is the total, and {} have already run", done));
  }
}

Checkpoint take_checkpoint(const Plan& plan, const Workspace& workspace,
                           std::span<const std::string> arrays, const History& history) {
  Checkpoint checkpoint{premises_of(plan), history};
  for (const std::string& name : arrays) {
    const Array& array = workspace[name];
    checkpoint.arrays[name] = {array.type, {array.size()}, array.read()};
  }
  return checkpoint;
}

void restore_arrays(const Checkpoint& checkpoint, const Workspace& workspace,
                    std::span<const std::string> arrays) {
  for (const std::string& name : arrays) {
    const Array& array = workspace[name];
    const auto stored = checkpoint.arrays.find(name);
    if (stored == checkpoint.arrays.end() || stored->second.type != array.type ||
        std::ssize(stored->second.values) != array.size()) {
      throw InputError("can't resume: the checkpoint has no {} that fit this job", name);
    }
    array.write(stored->second.values);
  }
}

}  // namespace nnrun
