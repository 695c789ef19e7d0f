#include "run/run.hpp"

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "run/agreement.hpp"
#include "run/check/startup_check.hpp"
#include "run/devices/choice.hpp"
#include "run/devices/memory_check.hpp"
#include "run/devices/open.hpp"
#include "run/devices/records.hpp"
#include "run/job_plan.hpp"
#include "run/plan_text.hpp"
#include "run/record_migration.hpp"
#include "run/recorder.hpp"
#include "train/session.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

/// Between the stages before training. All processes call it together, and so end together.
void heed_stop(const Frontend& frontend) {
  const auto all = frontend.processes.all_gather(frontend.stop.stop_requested() ? "stop" : "go");
  if (std::ranges::count(all, "stop") > 0)
    throw Error(ExitCode::stopped, "stopped before training");
}

RunPlan plan_and_warn(Job job, const Frontend& frontend) {
  heed_stop(frontend);
  RunPlan run_plan = plan_from_files(std::move(job));
  if (!frontend.processes.is_first()) return run_plan;
  for (const std::string& warning : run_plan.warnings()) frontend.observer.warn(warning);
  return run_plan;
}

bench::BackendChoice devices_for(RunPlan& run_plan, int64_t epochs_done, const Frontend& frontend) {
  heed_stop(frontend);
  bench::BackendChoice choice = bench::choose_backend(run_plan, epochs_done, frontend);
  heed_stop(frontend);
  fit_plans_to(choice.devices, run_plan.plans);
  require_room(run_plan, choice.devices, epochs_done > 0, frontend.processes);
  return choice;
}

/// Of `devices` in `count` processes.
std::vector<Fact> facts_of_run(const RunPlan& run_plan, const bench::BackendChoice& choice,
                               int64_t devices, int64_t count) {
  const Device& first = choice.devices.front();
  std::vector<Fact> facts = describe(run_plan, first, count == 1);
  if (!choice.reason.empty()) add_fact(facts, "auto", {"auto", choice.reason});
  if (devices > 1) {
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
bool starts_over(const RunPlan& run_plan, const Frontend& frontend) {
  Observer& observer = frontend.observer;
  const auto [texts, change_training] = corrections_to(run_plan);
  std::string text;
  for (const std::string& own : texts) text += "\n  " + own;
  if (texts.empty()) {
    observer.note(
        facts_text({{"record", "the run is of format 1, and keeps its split and settings"}}));
  } else if (frontend.processes.is_first()) {
    observer.warn(fmt::format(
        "the run is of format 1, and rested on a rule that has been corrected. It keeps its split "
        "and settings, and {} with the corrected rule:{}",
        change_training ? "trains again from the first epoch" : "goes on", text));
  }
  return change_training;
}

std::optional<FinishedRun> train_and_select(const RunPlan& run_plan, std::span<const Fact> facts,
                                            Session& session, Recorder* recorder,
                                            const Frontend& frontend) {
  const bool has_ended =
      session.run(recorder != nullptr ? *recorder : frontend.observer, frontend.stop);
  if (!frontend.processes.is_first()) return std::nullopt;
  if (recorder != nullptr) recorder->end_training(has_ended);
  if (!has_ended)
    throw Error(ExitCode::stopped, "stopped " + place_text(run_plan, session.loop().states()));

  SelectedModel selected = select_model(run_plan, session.loop());
  Summary& summary = selected.summary;
  summary.devices = session.first_rank().devices();
  summary.seconds_per_step = session.first_rank().seconds_per_step();
  summary.usual_pace = session.loop().usual_pace();
  if (recorder == nullptr) summary.record = record_of(run_plan, {});
  std::string report =
      recorder != nullptr
          ? recorder->finish(selected)
          : page::of_finished(subject_of(run_plan, facts, session.loop().states(), &selected),
                              summary, selected.findings);
  for (const std::string& warning : summary.warnings) frontend.observer.warn(warning);
  return FinishedRun{std::move(selected.model), std::move(summary), std::move(report)};
}

/// The first process calls `open_folder`, if there is one, once no device has anything left to
/// refuse.
std::optional<FinishedRun> run_on_all_devices(RunPlan& run_plan, std::vector<MemberState> states,
                                              const std::function<RunFolder&()>& open_folder,
                                              const Frontend& frontend) {
  const Processes& processes = frontend.processes;
  const BackendSettings& backend = run_plan.job.backend;
  require_agreement(run_plan, states, processes);
  const bench::BackendChoice choice = devices_for(run_plan, most_epochs(states), frontend);
  agree_on_memory_limit(run_plan.plans, processes);
  int64_t count = 0;
  for (const std::string& own : processes.all_gather(std::to_string(choice.devices.size()))) {
    count += std::stol(own);
  }
  const std::vector<Fact> facts = facts_of_run(run_plan, choice, count, processes.count());
  frontend.observer.note(facts_text(facts));
  if (!states.empty()) {
    frontend.observer.note(facts_text({{"resuming", place_text(run_plan, states)}}));
  }
  bench::TimingCache timings(*backend.memory_limit);
  for (const Device& device : choice.devices) {
    for (const Plan& plan : run_plan.first_round()) {
      checking::check_for_training(plan, device, *backend.threads, frontend.observer);
      if (!run_plan.round_rule) timings.begin(plan, device, threads_of_each(backend, processes));
    }
  }

  Session session(run_plan, choice.devices, std::move(states), processes);
  std::optional<Recorder> recorder;
  if (open_folder && processes.is_first()) recorder.emplace(run_plan, facts, open_folder, frontend);
  try {
    auto finished =
        train_and_select(run_plan, facts, session, recorder ? &*recorder : nullptr, frontend);
    if (finished) timings.end(finished->summary);
    return finished;
  } catch (const DivergenceError& error) {
    if (recorder) recorder->note_divergence(error.what());
    const Device& device = choice.devices.back();
    if (device.plugin().name() == "cpu" || device.plugin().name() == "reference") throw;
    // A kernel that fails unnoticed, after the start-up check, looks just like this.
    throw DivergenceError(
        "{}. To rule out the device, run the job with: nnrun compare --backends=cpu,{}",
        error.what(), device.name());
  } catch (const SystemError& error) {
    if (!recorder || recorder->resume_command().empty()) throw;
    throw SystemError("{}\nOnce that is put right, go on with: {}", error.what(),
                      recorder->resume_command());
  }
}

}  // namespace

std::vector<Fact> check(Job job, const Frontend& frontend) {
  const DefaultFloatEnvironment environment;
  RunPlan run_plan = plan_and_warn(std::move(job), frontend);
  const bench::BackendChoice choice = devices_for(run_plan, 0, frontend);
  const int64_t count = frontend.processes.count();
  return facts_of_run(run_plan, choice, std::ssize(choice.devices) * count, count);
}

std::optional<FinishedRun> train(Job job, const std::optional<Destination>& destination,
                                 const Frontend& frontend) {
  const DefaultFloatEnvironment environment;
  const bool may_be_taken =
      destination && !destination->folder.empty() && frontend.processes.is_first();
  if (may_be_taken) require_replaceable(destination->folder, destination->overwrite);
  RunPlan run_plan = plan_and_warn(std::move(job), frontend);
  std::optional<RunFolder> folder;
  const auto open_folder = [&]() -> RunFolder& {
    folder.emplace(destination->folder);
    // Again, now that it is locked: another run may have come and gone meanwhile.
    require_nothing_lost(run_plan, folder->path(), destination->overwrite);
    folder->begin_new_run();
    return *folder;
  };
  return run_on_all_devices(run_plan, {}, destination ? open_folder : std::function<RunFolder&()>(),
                            frontend);
}

std::optional<FinishedRun> resume(const fs::path& folder, const std::vector<Override>& overrides,
                                  const Frontend& frontend) {
  const DefaultFloatEnvironment environment;
  Observer& observer = frontend.observer;
  if (std::error_code absent; !fs::exists(file_of_latest_run(folder, run_file::job), absent)) {
    throw InputError("{}: not a run folder: it has no {}", folder.string(), run_file::job);
  }
  std::optional<RunFolder> locked;
  if (frontend.processes.is_first()) locked.emplace(folder);
  std::optional<Checkpoint> checkpoint = latest_checkpoint(folder);
  if (!checkpoint && locked) {
    observer.warn("the run ended before its first checkpoint, so it starts from the beginning");
  }
  const fs::path job_file = file_of_latest_run(folder, run_file::job);
  const RunRecord record = migrated_record(checkpoint ? checkpoint->record : RunRecord(), job_file);
  RunPlan run_plan = plan_and_warn(job_to_resume(job_file, overrides, record), frontend);
  if (checkpoint) require_resumable(run_plan, *checkpoint);
  const bool restarts =
      checkpoint && !record.contains(record_key::split) && starts_over(run_plan, frontend);
  if (restarts) checkpoint.reset();
  const auto open_folder = [&]() -> RunFolder& {
    require_nothing_lost(run_plan, folder, true);
    if (restarts) {
      locked->copy_to(folder / "format-1");
      observer.warn("the run as it was stays in " + (folder / "format-1").string());
    }
    locked->continue_latest_run();
    return *locked;
  };
  return run_on_all_devices(
      run_plan, checkpoint ? std::move(checkpoint->members) : std::vector<MemberState>(),
      open_folder, frontend);
}

}  // namespace nnrun
