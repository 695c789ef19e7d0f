#include "training/run.hpp"

#include "base/error.hpp"
#include "store/history_file.hpp"
#include "store/run_folder.hpp"
#include "training/checkpointing.hpp"
#include "training/conclusion.hpp"
#include "training/device_choice.hpp"
#include "training/ensemble/ensemble_text.hpp"
#include "training/interruption.hpp"
#include "training/memory_need.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_between_history_writes = 1;

Ensemble plan_aloud(Job job, Console& console) {
  Ensemble ensemble = make_ensemble(std::move(job));
  for (const std::string& warning : ensemble.warnings()) console.warn(warning);
  return ensemble;
}

Device device_for(const Ensemble& ensemble) {
  Device device = open_device(ensemble.job.backend);
  for (const Plan& plan : ensemble.plans) {
    const uint64_t needed = memory_need(plan).arrays, there = device.info().memory_bytes;
    if (there == 0 || needed <= there) continue;
    throw SystemError("backend {}: the data and the network need {}, and {} has {}",
                      device.plugin().name(), size_text(needed), device.info().name,
                      size_text(there));
  }
  return device;
}

Device announced_device(const Ensemble& ensemble, Console& console,
                        const DeviceCheck& device_check) {
  Device device = device_for(ensemble);
  console.note(facts_text(describe(ensemble, device)));
  if (!device_check) return device;
  for (const Plan& plan : ensemble.plans) device_check(plan, device);
  return device;
}

/// Runs a loop to its end. All that a run writes to its folder is written here.
class Recorder {
 public:
  Recorder(const Ensemble& ensemble, EpochLoop& loop, const RunFolder& folder, Console& console)
      : ensemble_(ensemble), loop_(loop), folder_(folder), console_(console) {}

  Summary complete() {
    catch_stop_signals();
    replace_file(folder_ / run_file::job, job_text(ensemble_.job, folder_.path()));
    HistoryFile history(folder_ / run_file::history, loop_.states());
    try {
      run_epochs(history);
    } catch (const DivergenceError&) {
      history.rewrite(loop_.states());
      throw;
    }
    save_checkpoint();
    history.rewrite(loop_.states());
    if (!loop_.has_ended()) {
      throw Error(static_cast<ExitCode>(128 + stop_signal()),
                  fmt::format("stopped after epoch {}; go on with: nnrun resume {}",
                              most_epochs(loop_.states()), folder_.path().string()));
    }
    auto [summary, model, model_bytes] = conclude(ensemble_, loop_);
    summary.folder = folder_.path();
    replace_file(folder_ / run_file::model, model_bytes);
    replace_file(folder_ / run_file::summary, summary_json(summary));
    for (const std::string& warning : summary.warnings) console_.warn(warning);
    return summary;
  }

 private:
  void run_epochs(HistoryFile& history) {
    Stopwatch since_checkpoint, since_history;
    while (stop_signal() == 0) {
      const std::optional<Progress> progress = loop_.run_epoch();
      if (!progress) return;
      console_.progress(*progress);
      if (since_history.lap(seconds_between_history_writes)) history.catch_up(loop_.states());
      if (since_checkpoint.seconds() < *ensemble_.job.train.checkpoint_every) continue;
      loop_.off_the_clock([&] { save_checkpoint(); });
      since_checkpoint = {};
    }
  }

  void save_checkpoint() {
    loop_.park();
    replace_file(folder_ / run_file::checkpoint,
                 encode_checkpoint(premises_of(ensemble_), loop_.states()));
  }

  const Ensemble& ensemble_;
  EpochLoop& loop_;
  const RunFolder& folder_;
  Console& console_;
};

}  // namespace

std::vector<Fact> check(Job job, Console& console) {
  const Ensemble ensemble = plan_aloud(std::move(job), console);
  return describe(ensemble, device_for(ensemble));
}

Summary train(Job job, const Destination& destination, Console& console,
              const DeviceCheck& device_check) {
  const bool must_be_free = !destination.overwrite && !destination.folder.empty();
  if (must_be_free) require_no_run(destination.folder);
  const Ensemble ensemble = plan_aloud(std::move(job), console);
  EpochLoop loop(ensemble, announced_device(ensemble, console, device_check));
  const RunFolder folder(destination.folder);
  // Again, now that it is locked: another run may have come and gone meanwhile.
  if (must_be_free) require_no_run(folder.path());
  folder.clear();
  return Recorder(ensemble, loop, folder, console).complete();
}

Summary resume(const fs::path& folder, std::vector<Override> overrides, Console& console,
               const DeviceCheck& device_check) {
  if (std::error_code absent; !fs::exists(folder / run_file::job, absent)) {
    throw InputError("{}: not a run folder: it has no {}", folder.string(), run_file::job);
  }
  const RunFolder locked(folder);
  std::optional<Checkpoint> checkpoint;
  if (fs::exists(locked / run_file::checkpoint)) {
    checkpoint = load_checkpoint(locked / run_file::checkpoint);
  } else if (fs::exists(locked / run_file::model)) {
    throw InputError("{}: can't resume: its {} is gone", folder.string(), run_file::checkpoint);
  } else {
    console.warn("the run ended before its first checkpoint, so it starts from the beginning");
  }
  const Ensemble ensemble =
      plan_aloud(job_of_run(folder, std::move(overrides), checkpoint), console);
  if (checkpoint) require_resumable(ensemble, *checkpoint);
  EpochLoop loop(ensemble, announced_device(ensemble, console, device_check),
                 checkpoint ? std::move(checkpoint->members) : std::vector<MemberState>());
  if (checkpoint) {
    console.note(
        facts_text({{"resuming", fmt::format("after epoch {}", most_epochs(loop.states()))}}));
  }
  return Recorder(ensemble, loop, locked, console).complete();
}

Job job_of_run(const fs::path& folder, std::vector<Override> overrides,
               const std::optional<Checkpoint>& checkpoint) {
  Job job = load_job(folder / run_file::job, overrides);
  if (!checkpoint || job.train.schedule_epochs.given()) return job;
  const std::optional<Override> schedule = first_schedule(*checkpoint);
  if (!schedule) return job;
  overrides.push_back(*schedule);
  return load_job(folder / run_file::job, overrides);
}

}  // namespace nnrun
