#include "training/run.hpp"

#include "base/error.hpp"
#include "base/sha256.hpp"
#include "program/catalog.hpp"
#include "store/model.hpp"
#include "training/checkpointing.hpp"
#include "training/device_choice.hpp"
#include "training/epoch_loop.hpp"
#include "training/interruption.hpp"
#include "training/memory_need.hpp"
#include "training/plan_text.hpp"
#include "training/scores.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

Plan plan_aloud(Job job, Console& console) {
  Plan plan = make_plan(std::move(job));
  for (const std::string& warning : plan.data.remarks.warnings) console.warn(warning);
  return plan;
}

Device device_for(const Plan& plan) {
  Device device = open_device(plan.job.backend);
  const uint64_t needed = memory_need(plan).arrays, there = device.info().memory_bytes;
  if (there != 0 && needed > there) {
    throw SystemError("backend {}: the data and the network need {}, and {} has {}",
                      device.plugin().name(), size_text(needed), device.info().name,
                      size_text(there));
  }
  return device;
}

Workspace announce_and_load(const Plan& plan, Console& console, const DeviceCheck& device_check) {
  Device device = device_for(plan);
  console.note(facts_text(describe(plan, device)));
  if (device_check) device_check(plan, device);
  return load_workspace(plan, std::move(device));
}

/// A plan made ready on its device. Whatever a device can refuse, it has refused by then.
class Run {
 public:
  Run(const Plan& plan, Workspace workspace)
      : plan_(plan),
        workspace_(std::move(workspace)),
        trainer_(make_trainer(plan, workspace_)),
        evaluator_(Evaluation(plan), workspace_),
        loop_(plan, workspace_, *trainer_, evaluator_) {}

  void restore(const Checkpoint& checkpoint) { loop_.restore(checkpoint); }

  Summary complete(const RunFolder& folder, Console& console) {
    catch_stop_signals();
    replace_file(folder / run_file::job, job_text(plan_.job, folder.path()));
    Summary summary = summarize(loop_.run(folder, console));
    summary.folder = folder.path();
    replace_file(folder / run_file::model, conclude(summary));
    replace_file(folder / run_file::summary, summary_json(summary));
    for (const std::string& warning : summary.warnings) console.warn(warning);
    return summary;
  }

  Rehearsal rehearse(const GoOn& go_on) {
    while (go_on(loop_.history(), loop_.stop_reason() != nullptr)) loop_.run_epoch();
    Rehearsal rehearsal{summarize({}), loop_.best_weights()};
    conclude(rehearsal.summary);
    return rehearsal;
  }

 private:
  /// Adds the metrics and the fingerprint, and returns the model's bytes.
  std::string conclude(Summary& summary) {
    const Model model{plan_.type(), plan_.data.schema, plan_.network, loop_.best_weights()};
    workspace_[array::weights].write(model.weights);
    add_metrics(summary, plan_, evaluator_, loop_);
    std::string bytes = encode_model(model);
    summary.fingerprint = Sha256().add(bytes).finish();
    return bytes;
  }

  Summary summarize(const EpochLoop::Outcome& outcome) const {
    const Device& device = workspace_.device();
    return {.backend = device.plugin().name(),
            .backend_version = device.plugin().version(),
            .device = device.info().name,
            .driver = device.info().driver,
            .optimizer = *plan_.job.train.optimizer,
            .loss = *plan_.job.train.loss,
            .precision = std::string(type_name(static_cast<uint32_t>(plan_.type()))),
            .math = *plan_.job.math == MathMode::fast ? "fast" : "exact",
            .seed = *plan_.job.seed,
            .parameters = plan_.network.parameter_count(),
            .epochs_run = loop_.history().epochs(),
            .best_epoch = loop_.history().best_epoch(),
            .steps_per_epoch = trainer_->steps_per_epoch(),
            .stop = outcome.stop,
            .seconds_per_step = outcome.seconds_per_step,
            .files = plan_.data.files};
  }

  const Plan& plan_;
  Workspace workspace_;
  std::unique_ptr<Trainer> trainer_;
  Evaluator evaluator_;
  EpochLoop loop_;
};

}  // namespace

std::vector<Fact> check(Job job, Console& console) {
  const Plan plan = plan_aloud(std::move(job), console);
  return describe(plan, device_for(plan));
}

Summary train(Job job, const Destination& destination, Console& console,
              const DeviceCheck& device_check) {
  const bool must_be_free = !destination.overwrite && !destination.folder.empty();
  if (must_be_free) require_no_run(destination.folder);
  const Plan plan = plan_aloud(std::move(job), console);
  Run run(plan, announce_and_load(plan, console, device_check));
  const RunFolder folder(destination.folder);
  // Again, now that it is locked: another run may have come and gone meanwhile.
  if (must_be_free) require_no_run(folder.path());
  folder.clear();
  return run.complete(folder, console);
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
  const Plan plan = plan_aloud(job_of_run(folder, std::move(overrides), checkpoint), console);
  if (checkpoint) require_resumable(plan, *checkpoint);
  Run run(plan, announce_and_load(plan, console, device_check));
  if (checkpoint) {
    run.restore(*checkpoint);
    console.note(
        facts_text({{"resuming", fmt::format("after epoch {}", checkpoint->history.epochs())}}));
    checkpoint.reset();
  }
  return run.complete(locked, console);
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

Rehearsal rehearse(const Plan& plan, const Device& device, const GoOn& go_on) {
  return Run(plan, load_workspace(plan, device)).rehearse(go_on);
}

}  // namespace nnrun
