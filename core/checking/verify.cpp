#include "checking/verify.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "checking/json.hpp"
#include "store/model.hpp"
#include "store/run_folder.hpp"
#include "training/checkpointing.hpp"
#include "training/device_choice.hpp"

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

std::optional<EpochRecord> parse_row(const std::string& line, int64_t epoch) {
  std::vector<std::string> cells;
  std::istringstream text(line);
  for (std::string cell; std::getline(text, cell, ',');) cells.push_back(cell);
  const auto parse = [&](size_t column, auto& value, auto... base) {
    const char* end = cells[column].data() + cells[column].size();
    const auto [rest, error] = std::from_chars(cells[column].data(), end, value, base...);
    return rest == end && error == std::errc();
  };
  EpochRecord record;
  const bool is_whole = cells.size() >= 4 && cells[0] == std::to_string(epoch) &&
                        parse(1, record.train_loss) &&
                        (cells[2].empty() || parse(2, record.validation_loss.emplace())) &&
                        parse(3, record.digest, 16);
  return is_whole ? std::optional(record) : std::nullopt;
}

/// Later rows are those of a resumed start that has no model yet.
std::vector<EpochRecord> read_history(const fs::path& file, int64_t epochs, Console& console) {
  std::string bytes = read_stored_file(file);
  std::erase(bytes, '\r');
  std::istringstream text(bytes);
  std::vector<EpochRecord> records;
  std::string line;
  std::getline(text, line);
  for (int64_t epoch = 1; epoch <= epochs; ++epoch) {
    const auto record = std::getline(text, line) ? parse_row(line, epoch) : std::nullopt;
    if (!record)
      throw InputError("{}:{}: expected the row of epoch {}", file.string(), epoch + 1, epoch);
    records.push_back(*record);
  }
  if (std::getline(text, line)) {
    console.warn(
        fmt::format("the run went on after epoch {} and didn't finish; only the model "
                    "that it had then is verified",
                    epochs));
  }
  return records;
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

std::vector<Verification::ChangedKey> changed_premises(const Plan& plan,
                                                       const Checkpoint& checkpoint) {
  std::vector<Verification::ChangedKey> changes;
  for (const auto& [key, value] : premises_of(plan)) {
    const auto stored = checkpoint.premises.find(key);
    if (stored == checkpoint.premises.end() || stored->second == value) continue;
    if (key != "arithmetic_version") changes.push_back({key, stored->second, value});
  }
  return changes;
}

Verdict verdict_of(const Verification& found, bool is_fast) {
  const std::string& fingerprint = found.stored.summary.fingerprint;
  const std::optional<Rehearsal>& result = found.attempt.result;
  if (found.model_fingerprint != fingerprint) return Verdict::changed_model;
  if (!found.changed_files.empty()) return Verdict::changed_data;
  if (!found.changed_keys.empty()) return Verdict::changed_job;
  if (!found.first_differing_epoch && result && result->summary.fingerprint == fingerprint) {
    return Verdict::identical;
  }
  return is_fast && result ? Verdict::apart : Verdict::changed_arithmetic;
}

}  // namespace

Verification verify(const fs::path& folder, const std::vector<Override>& overrides,
                    Console& console) {
  require_harmless(overrides);
  for (const std::string_view name : {run_file::job, run_file::summary, run_file::model}) {
    if (std::error_code absent; fs::exists(folder / name, absent)) continue;
    throw InputError("{}: not a finished run: it has no {}", folder.string(), name);
  }
  Verification found{.stored = read_summary(folder / run_file::summary)};
  found.model_fingerprint = Sha256().add(read_stored_file(folder / run_file::model)).finish();
  const Summary& stored = found.stored.summary;
  const auto records = read_history(folder / run_file::history, stored.epochs_run, console);
  std::optional<Checkpoint> checkpoint;
  if (fs::exists(folder / run_file::checkpoint)) {
    checkpoint = load_checkpoint(folder / run_file::checkpoint);
    checkpoint->arrays.clear();
  }

  const Plan plan = make_plan(job_of_run(folder, overrides, checkpoint));
  found.changed_files = changed_files(stored.files, plan.data.files);
  if (checkpoint) found.changed_keys = changed_premises(plan, *checkpoint);
  // Changed data changes the defaults that are chosen from it.
  if (!found.changed_files.empty()) found.changed_keys.clear();

  // The history says where to stop, since train.patience may have changed on the way.
  const bool is_fast = *plan.job.math == MathMode::fast;
  const auto go_on = [&](const History& history, bool /*job_ends*/) {
    const int64_t done = history.epochs();
    if (done > 0 && !found.first_differing_epoch &&
        !is_same(history.records().back(), records[done - 1])) {
      found.first_differing_epoch = done;
    }
    return done < stored.epochs_run && (is_fast || !found.first_differing_epoch);
  };
  found.attempt = attempt(plan, open_device(plan.job.backend), console, go_on);
  if (!found.first_differing_epoch && found.attempt.epochs.size() < records.size()) {
    found.first_differing_epoch = std::ssize(found.attempt.epochs) + 1;
  }
  found.verdict = verdict_of(found, is_fast);
  if (found.verdict == Verdict::apart) {
    found.distance = distance({stored, load_model(folder).weights}, *found.attempt.result);
  }
  return found;
}

}  // namespace nnrun::checking
