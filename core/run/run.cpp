#include "run/run.hpp"

#include "base/error.hpp"
#include "run/agreement.hpp"
#include "run/device_choice.hpp"
#include "run/memory_check.hpp"
#include "run/record_migration.hpp"
#include "run/recorder.hpp"
#include "run/run_plan_text.hpp"
#include "store/run_folder.hpp"
#include "train/interruption.hpp"
#include "train/parallel/processes.hpp"
#include "train/parallel/shared_loop.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

RunPlan plan_aloud(Job job, Console& console) {
  RunPlan run_plan = plan_run(std::move(job));
  if (!processes().is_first()) return run_plan;
  for (const std::string& warning : run_plan.warnings()) console.warn(warning);
  return run_plan;
}

BackendChoice devices_for(RunPlan& run_plan, int64_t epochs_done, Console& console,
                          const BackendChooser& chooser) {
  BackendChoice choice = chooser && *run_plan.job.backend.name == "auto"
                             ? chooser(run_plan, epochs_done, console)
                             : BackendChoice{open_devices(run_plan.job.backend)};
  fit_plans_to(choice.devices, run_plan.plans);
  require_room(run_plan, choice.devices, epochs_done > 0);
  return choice;
}

std::vector<Fact> facts_of_run(const RunPlan& run_plan, const BackendChoice& choice,
                               int64_t devices) {
  const Device& first = choice.devices.front();
  std::vector<Fact> facts = describe(run_plan, first);
  if (!choice.reason.empty()) add_fact(facts, "auto", {"auto", choice.reason});
  if (devices > 1) {
    const int64_t count = processes().count();
    add_fact(
        facts, "backend",
        {"devices", fmt::format("{}{}, which {}", devices,
                                count > 1 ? fmt::format(" in {} processes", count) : "",
                                deals_members(run_plan, devices) ? "each train their own members"
                                                                 : "share the rows of each step")});
  }
  return facts;
}

void require_nothing_lost(const RunPlan& run_plan, const fs::path& folder, bool overwrite) {
  for (const DataFile& file : run_plan.files()) require_outside_run(file.path, folder);
  require_replaceable(folder, overwrite);
}

/// Tells what becomes of a run of format 1. Weights that were trained on misread data are of no
/// use.
bool starts_over(const RunPlan& run_plan, Console& console) {
  const auto [texts, change_training] = corrections_to(run_plan);
  std::string text;
  for (const std::string& own : texts) text += "\n  " + own;
  if (texts.empty()) {
    console.note(
        facts_text({{"record", "the run is of format 1, and keeps its split and settings"}}));
  } else if (processes().is_first()) {
    console.warn(fmt::format(
        "the run is of format 1, and rested on a rule that has been corrected. It keeps its split "
        "and settings, and {} with the corrected rule:{}",
        change_training ? "trains again from the first epoch" : "goes on", text));
  }
  return change_training;
}

/// The first rank calls `open_folder` once no device has anything left to refuse.
std::optional<Summary> run_on_all_devices(RunPlan& run_plan, std::vector<MemberState> states,
                                          const std::function<RunFolder&()>& open_folder,
                                          Console& console, const DeviceCheck& device_check,
                                          const BackendChooser& chooser) {
  require_agreement(run_plan, states);
  const BackendChoice choice =
      devices_for(run_plan, states.empty() ? 0 : most_epochs(states), console, chooser);
  const std::vector<Device>& devices = choice.devices;
  agree_on_memory_limit(run_plan.plans);
  int64_t count = 0;
  for (const std::string& own : processes().all_gather(std::to_string(devices.size()))) {
    count += std::stol(own);
  }
  const std::vector<Fact> facts = facts_of_run(run_plan, choice, count);
  console.note(facts_text(facts));
  if (!states.empty()) {
    console.note(facts_text({{"resuming", fmt::format("after epoch {}", most_epochs(states))}}));
  }
  for (const Device& device : devices) {
    for (const Plan& plan : run_plan.plans) {
      if (device_check) device_check(plan, device);
    }
  }
  std::optional<Summary> summary;
  RunFolder* folder = nullptr;
  const auto train_as = [&](const Rank& rank) {
    SharedLoop shared(run_plan, rank, devices[rank.local_rank()],
                      devices.size() == 1 ? std::move(states) : states);
    catch_stop_signals(processes().count() > 1);
    if (!rank.is_first()) return static_cast<void>(shared.run({}));
    for (const std::string& warning : shared.warnings()) console.warn(warning);
    folder = &open_folder();
    summary = run_and_record(run_plan, facts, shared, *folder, console);
  };
  try {
    run_ranks(std::ssize(devices), train_as);
  } catch (const SystemError& error) {
    if (folder == nullptr || !fs::exists(*folder / run_file::job)) throw;
    throw SystemError("{}\nOnce that is put right, go on with: nnrun resume {}", error.what(),
                      folder->path().string());
  }
  return summary;
}

}  // namespace

std::vector<Fact> check(Job job, Console& console, const BackendChooser& chooser) {
  RunPlan run_plan = plan_aloud(std::move(job), console);
  const BackendChoice choice = devices_for(run_plan, 0, console, chooser);
  return facts_of_run(run_plan, choice, std::ssize(choice.devices) * processes().count());
}

std::optional<Summary> train(Job job, const Destination& destination, Console& console,
                             const DeviceCheck& device_check, const BackendChooser& chooser) {
  const bool may_be_taken = !destination.folder.empty() && processes().is_first();
  if (may_be_taken) require_replaceable(destination.folder, destination.overwrite);
  RunPlan run_plan = plan_aloud(std::move(job), console);
  std::optional<RunFolder> folder;
  const auto open_folder = [&]() -> RunFolder& {
    folder.emplace(destination.folder);
    // Again, now that it is locked: another run may have come and gone meanwhile.
    require_nothing_lost(run_plan, folder->path(), destination.overwrite);
    folder->begin_new_run();
    return *folder;
  };
  return run_on_all_devices(run_plan, {}, open_folder, console, device_check, chooser);
}

std::optional<Summary> resume(const fs::path& folder, const std::vector<Override>& overrides,
                              Console& console, const DeviceCheck& device_check,
                              const BackendChooser& chooser) {
  if (std::error_code absent; !fs::exists(file_of_latest_run(folder, run_file::job), absent)) {
    throw InputError("{}: not a run folder: it has no {}", folder.string(), run_file::job);
  }
  std::optional<RunFolder> locked;
  if (processes().is_first()) locked.emplace(folder);
  std::optional<Checkpoint> checkpoint = latest_checkpoint(folder);
  if (!checkpoint && locked) {
    console.warn("the run ended before its first checkpoint, so it starts from the beginning");
  }
  const fs::path job_file = file_of_latest_run(folder, run_file::job);
  const RunRecord record = migrated_record(checkpoint ? checkpoint->record : RunRecord(), job_file);
  RunPlan run_plan = plan_aloud(job_to_resume(job_file, overrides, record), console);
  if (checkpoint) require_resumable(run_plan, *checkpoint);
  const bool restarts =
      checkpoint && !record.contains(record_key::split) && starts_over(run_plan, console);
  if (restarts) checkpoint.reset();
  const auto open_folder = [&]() -> RunFolder& {
    require_nothing_lost(run_plan, folder, true);
    if (restarts) {
      locked->copy_to(folder / "format-1");
      console.warn("the run as it was stays in " + (folder / "format-1").string());
    }
    locked->continue_latest_run();
    return *locked;
  };
  return run_on_all_devices(
      run_plan, checkpoint ? std::move(checkpoint->members) : std::vector<MemberState>(),
      open_folder, console, device_check, chooser);
}

}  // namespace nnrun
