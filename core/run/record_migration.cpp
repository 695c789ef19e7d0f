#include "run/record_migration.hpp"

#include <algorithm>

#include "config/comments.hpp"
#include "io/files.hpp"

namespace nnrun {
namespace {

std::string without_path(const std::filesystem::path&) { return ""; }

/// The user's own comments may look like keys, but no key without a default is ever listed.
KeyValues defaults_in(std::string_view text, Job& job) {
  const KeyValues listed = listed_defaults(text);
  KeyValues defaults;
  for (const JobKey& key : keys_of(job)) {
    const bool is_a_setting = key.default_text != nullptr && !key.name.starts_with("backend.");
    if (is_a_setting && !key.setting->given() && listed.contains(key.name))
      defaults[key.name] = listed.at(key.name);
  }
  return defaults;
}

/// Format 1 stored every key, whether it had a value or not.
void drop_unset_keys(RunRecord& record, const Job& job) {
  Job blank;
  blank.layers.resize(job.layers.size());
  for (size_t i = 0; i < job.layers.size(); ++i) blank.layers[i].name = job.layers[i].name;
  const auto drop = [&](const std::string& key, std::string_view value) {
    if (record.contains(key) && record.at(key) == value) record.erase(key);
  };
  for (const JobKey& key : keys_of(blank, without_path)) {
    const bool is_a_count = key.name.ends_with("_rows");
    if (key.default_text == nullptr && !is_a_count) drop(key.name, key.write());
    drop(key.name, R"("auto")");
  }
  drop("data.max_gap", "0");
  drop("data.time", "[]");
  if (!record.contains("data.time")) record.erase("data.max_gap");
}

/// Only the first target's choices are known. The others make theirs again.
void leave_choices_to_each_target(RunRecord& record, Job& job) {
  for (const JobKey& key : keys_of(job)) {
    constexpr std::string_view by_data[] = {"model.hidden", "model.initial_weights", "precision",
                                            "train.batch", "train.optimizer"};
    if (key.setting->given() || std::ranges::count(by_data, key.name) == 0) continue;
    if (auto entry = record.extract(key.name)) record[target_prefix(0) + key.name] = entry.mapped();
  }
}

}  // namespace

RunRecord migrated_record(RunRecord stored, const std::filesystem::path& job_file) {
  if (stored.contains(record_key::split)) return stored;
  Job job = load_job(job_file);
  const std::string text = read_stored_file(job_file);
  RunRecord record = defaults_in(text, job);
  const bool lists_format1 = text.find(defaults_notice) != text.npos &&
                             !record.contains("data.missing_codes") &&
                             !job.data.missing_codes.given();
  if (!stored.empty() || lists_format1) {
    record.erase("data.time");
    record.try_emplace("train.epochs", "100");
    if (job.data.time.given() && stored.empty())
      record["data.time"] = resolved_values(job).at("data.time");
    for (const auto& [key, value] : stored) record[key] = value;
    drop_unset_keys(record, job);
    record[record_key::split_format] = "1";
  }
  // The job file may have been edited since.
  for (const JobKey& key : keys_of(job, without_path)) {
    if (!stored.empty() && key.name != "data.train" && contradicts(key, record))
      key.setting->where.clear();
  }
  record[record_key::job] = job_text(job, job_file.parent_path());
  if (*job.ensemble.per_target) leave_choices_to_each_target(record, job);
  return record;
}

Corrections corrections_to(const RunPlan& run_plan) {
  Corrections found;
  if (!run_plan.job.data.is_format1) return found;
  const auto add = [&](const std::string& text) {
    if (std::ranges::count(found.texts, text) == 0) found.texts.push_back(text);
  };
  for (const Plan& plan : run_plan.plans) {
    std::ranges::for_each(plan.data().diagnostics.repairs, add);
    found.change_training |= !plan.data().diagnostics.repairs.empty();
    if (plan.data().validation_has_context) add("validation rows keep their past, as in predict");
  }
  return found;
}

}  // namespace nnrun
