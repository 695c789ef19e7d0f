#include "compare/verify.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "compare/json.hpp"
#include "io/model_file.hpp"
#include "run/devices/choice.hpp"
#include "run/devices/open.hpp"
#include "run/job_plan.hpp"
#include "run/record_migration.hpp"
#include "run/run_folder.hpp"

namespace nnrun::checking {
namespace {

namespace fs = std::filesystem;
using Verdict = Verification::Verdict;

void require_harmless(const std::vector<Override>& overrides) {
  for (const Override& option : overrides) {
    const auto is_within = [&](const std::string& key) {
      return option.key == key || option.key.starts_with(key + ".");
    };
    const std::vector<std::string> free{"backend", "data.train", "data.validation", "data.test"};
    if (std::ranges::none_of(free, is_within)) {
      throw InputError("--set {}: verify may change only [backend] and the data's paths",
                       option.key);
    }
  }
}

struct HistoryRow {
  int64_t epoch = 0;
  EpochRecord record;
  size_t member = 0;
};

std::optional<HistoryRow> parse_row(const std::string& line, size_t members) {
  std::vector<std::string> cells;
  std::istringstream text(line);
  for (std::string cell; std::getline(text, cell, ',');) cells.push_back(cell);
  const auto parse = [&](size_t column, auto& value, auto... base) {
    const char* end = cells[column].data() + cells[column].size();
    const auto [rest, error] = std::from_chars(cells[column].data(), end, value, base...);
    return rest == end && error == std::errc();
  };
  HistoryRow row;
  EpochRecord& record = row.record;
  const bool is_whole = cells.size() >= (members > 1 ? 5 : 4) && parse(0, row.epoch) &&
                        parse(1, record.train_loss) &&
                        (cells[2].empty() || parse(2, record.validation_loss.emplace())) &&
                        parse(3, record.digest, 16) && (members == 1 || parse(4, row.member));
  return is_whole && row.member < members ? std::optional(row) : std::nullopt;
}

/// Rows past a member's last epoch are those of a resumed start that has no model yet.
std::vector<History> read_history(const fs::path& file, const Summary& stored, Observer& observer) {
  std::string bytes = read_stored_file(file);
  std::erase(bytes, '\r');
  std::istringstream text(bytes);
  std::vector<History> histories(stored.members.size());
  int64_t next_line = 2;
  bool went_on = false;
  std::string line;
  for (std::getline(text, line); std::getline(text, line); ++next_line) {
    const std::optional<HistoryRow> row = parse_row(line, histories.size());
    if (!row || row->epoch > stored.members[row->member].epochs_run) {
      went_on = true;
      if (row) continue;
    }
    if (!row || row->epoch != histories[row->member].epochs() + 1) break;
    histories[row->member].add(row->record);
  }
  for (size_t member = 0; member < histories.size(); ++member) {
    if (histories[member].epochs() == stored.members[member].epochs_run) continue;
    throw InputError("{}:{}: expected the row of epoch {}{}", file.string(), next_line,
                     histories[member].epochs() + 1,
                     histories.size() > 1 ? fmt::format(" of member {}", member) : "");
  }
  if (went_on) {
    observer.warn(
        fmt::format("the run went on after epoch {} and didn't finish; only the model "
                    "that it had then is verified",
                    stored.epochs_run));
  }
  return histories;
}

/// Trains for as many epochs as the histories have, since train.patience may have changed on the
/// way.
void train_again(const RunPlan& run_plan, std::span<const History> histories, const Device& device,
                 Verification& found, Observer& observer) {
  const bool is_fast = *run_plan.job.math == MathMode::fast;
  std::optional<int64_t>& first = found.first_differing_epoch;
  const auto go_on = [&](size_t member, const History& history, bool job_ends) {
    if (member >= histories.size()) return false;
    const int64_t done = history.epochs(), stored = histories[member].epochs();
    if (done > stored) return false;
    if (done > 0 && !first &&
        !is_same(history.records().back(), histories[member].records()[done - 1])) {
      first = done;
    }
    const bool is_due_to_diverge =
        !job_ends && found.stored.summary.members[member].stop == stop::diverged;
    return (done < stored || is_due_to_diverge) && (is_fast || !first);
  };
  found.attempt = attempt(run_plan, device, observer, go_on);
  // It isn't asked after an epoch in which a member diverges or its optimizer stops.
  for (size_t member = 0; member < std::min(histories.size(), run_plan.members()); ++member) {
    const std::vector<EpochRecord>& stored = histories[member].records();
    const auto differing =
        std::ranges::mismatch(stored, found.attempt.members[member].records(), is_same).in1;
    if (!first && differing != stored.end()) first = differing - stored.begin() + 1;
  }
}

/// Files may have moved, so they are paired by name, then by contents, then in order.
std::vector<Verification::ChangedFile> changed_files(std::vector<DataFile> before,
                                                     std::vector<DataFile> now) {
  const auto pair_up = [&](const auto& belong_together, const auto& on_pair) {
    std::erase_if(now, [&](const DataFile& file) {
      const auto twin = std::ranges::find_if(before, [&](const DataFile& old) {
        return old.key == file.key && belong_together(old, file);
      });
      if (twin == before.end()) return false;
      on_pair(*twin, file);
      before.erase(twin);
      return true;
    });
  };
  std::vector<Verification::ChangedFile> changed;
  const auto note = [&](const DataFile& old, const DataFile& file) {
    if (old.sha256 != file.sha256)
      changed.push_back({file.key, file.path, old.sha256, file.sha256});
  };
  pair_up([](auto& old, auto& file) { return old.path.filename() == file.path.filename(); }, note);
  pair_up([](auto& old, auto& file) { return old.sha256 == file.sha256; }, note);
  pair_up([](auto&, auto&) { return true; }, note);
  for (const DataFile& old : before) changed.push_back({old.key, old.path, old.sha256, ""});
  for (const DataFile& file : now) changed.push_back({file.key, file.path, "", file.sha256});
  return changed;
}

Verdict verdict_of(const Verification& found, bool is_fast, bool has_same_rows) {
  const std::string& fingerprint = found.stored.summary.fingerprint;
  const std::optional<FinishedRun>& result = found.attempt.result;
  if (found.model_fingerprint != fingerprint) return Verdict::changed_model;
  if (!found.changed_files.empty()) return Verdict::changed_data;
  if (!has_same_rows) return Verdict::changed_rules;
  if (!found.first_differing_epoch && result && result->summary.fingerprint == fingerprint) {
    return Verdict::identical;
  }
  if (!found.changed_rules.empty()) return Verdict::changed_rules;
  return is_fast && result ? Verdict::apart : Verdict::changed_arithmetic;
}

}  // namespace

Verification verify(const fs::path& folder, const std::vector<Override>& overrides,
                    const Frontend& frontend) {
  Observer& observer = frontend.observer;
  require_harmless(overrides);
  for (const std::string_view name : {run_file::summary, run_file::model}) {
    if (std::error_code absent; fs::exists(folder / name, absent)) continue;
    throw InputError("{}: not a finished run: it has no {}", folder.string(), name);
  }
  Verification found{.stored = read_summary(folder / run_file::summary)};
  found.model_fingerprint = Sha256().add(read_stored_file(folder / run_file::model)).finish();
  const Summary& stored = found.stored.summary;
  const auto histories = read_history(folder / run_file::history, stored, observer);
  RunRecord record = stored.record;
  if (record.empty() && fs::exists(folder / run_file::checkpoint))
    record = load_checkpoint(folder / run_file::checkpoint).record;
  record = migrated_record(std::move(record), folder / run_file::job);
  RunPlan run_plan = plan_from_files(job_to_repeat(folder / run_file::job, overrides, record));
  found.changed_files = changed_files(stored.files, run_plan.files());
  found.changed_rules = corrections_to(run_plan).texts;
  const bool is_split_alike = has_same_rows(run_plan, record);
  if (!is_split_alike)
    found.changed_rules.emplace_back(
        "the rows are split or scaled otherwise than the record has it");
  // The run's own list is no request, since any number of devices gives the same.
  const auto& devices = run_plan.job.backend.devices;
  if (devices->size() > 1 && devices.where.starts_with("--"))
    devices.refuse("verify uses only one device");
  const Device device = *run_plan.job.backend.name == "auto"
                            ? bench::choose_backend(run_plan, 0, frontend).devices.front()
                            : open_device(run_plan.job.backend);
  fit_plans_to({&device, 1}, run_plan.plans);
  train_again(run_plan, histories, device, found, observer);
  found.verdict = verdict_of(found, *run_plan.job.math == MathMode::fast, is_split_alike);
  if (found.verdict == Verdict::apart) {
    found.distance = distance({load_model(folder), stored}, *found.attempt.result);
  }
  return found;
}

}  // namespace nnrun::checking
