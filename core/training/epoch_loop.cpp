#include "training/epoch_loop.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "report/stopwatch.hpp"
#include "training/answers.hpp"
#include "training/checkpointing.hpp"
#include "training/interruption.hpp"
#include "training/mass.hpp"

namespace nnrun {
namespace {

constexpr size_t validation_part = 1;
constexpr double seconds_between_history_writes = 1;

Routine prepare_keeping(const Plan& plan, Workspace& workspace) {
  NamedProgram program(*plan.job.math == MathMode::fast);
  const int64_t size = plan.network.flat_size();
  const auto all_of = [&](const char* name) {
    return program.named(name, plan.type(), size).along(Axis::n);
  };
  const Operand weights = all_of(array::weights);
  program.set_label("keep the best");
  program.map(NNRUN_COPY, {1, size}, all_of(array::best_weights), {weights});
  return workspace.prepare(program);
}

}  // namespace

EpochLoop::EpochLoop(const Plan& plan, Workspace& workspace, Trainer& trainer,
                     const Evaluator& evaluator)
    : plan_(plan),
      workspace_(workspace),
      trainer_(trainer),
      evaluator_(evaluator),
      state_(trainer.state()),
      validation_mass_(total_mass(plan.data.validation, plan.network.timing().warmup)) {
  state_.emplace_back(array::weights);
  if (!plan.validates()) return;
  state_.emplace_back(array::best_weights);
  keep_best_ = prepare_keeping(plan, workspace);
  keep_best_->run();
}

void EpochLoop::restore(const Checkpoint& checkpoint) {
  restore_arrays(checkpoint, workspace_, state_);
  history_ = checkpoint.history;
}

std::string EpochLoop::what_blew_up() const {
  const auto place =
      find_blow_up(plan_.network, plan_.data.validation.sequences,
                   evaluator_.outputs(validation_part, *plan_.job.train.feedback_mode));
  return place ? fmt::format("at {} of the validation rows, an output is", *place)
               : "the validation loss is";
}

void EpochLoop::run_epoch() {
  const int64_t epoch = history_.epochs() + 1;
  const EpochResult result = trainer_.run_epoch(epoch - 1).front();
  if (!std::isfinite(result.loss)) diverge(epoch, "the training loss is");
  if (!plan_.validates()) return history_.add({result.loss, std::nullopt, result.digest});

  const Stopwatch validation;
  double loss = evaluator_.loss(validation_part, *plan_.job.train.feedback_mode) / validation_mass_;
  if (!std::isfinite(loss)) {
    // Until training closes the loop, nothing has taught the network to run free.
    if (epoch > *plan_.job.train.open_epochs) diverge(epoch, what_blew_up());
    loss = INFINITY;
  }
  history_.add({result.loss, loss, result.digest});
  if (history_.best_epoch() == epoch) keep_best_->run();
  seconds_aside_ += validation.seconds();
}

EpochLoop::Outcome EpochLoop::run(const RunFolder& folder, Console& console) {
  HistoryFile file(folder / run_file::history, history_);
  std::optional<double> seconds_per_step;
  try {
    seconds_per_step = run_epochs(folder, file, console);
  } catch (const DivergenceError&) {
    file.catch_up(history_);
    throw;
  }
  save(folder);
  file.sync();
  if (stop_reason() == nullptr) {
    throw Error(static_cast<ExitCode>(128 + stop_signal()),
                fmt::format("stopped after epoch {}; go on with: nnrun resume {}",
                            history_.epochs(), folder.path().string()));
  }
  return {stop_reason(), seconds_per_step};
}

std::optional<double> EpochLoop::run_epochs(const RunFolder& folder, HistoryFile& file,
                                            Console& console) {
  const int64_t first_epoch = history_.epochs() + 1;
  Stopwatch since_first_epoch, since_checkpoint, since_history;
  while (stop_reason() == nullptr && stop_signal() == 0) {
    run_epoch();
    const EpochRecord& latest = history_.records().back();
    console.progress({history_.epochs(), *plan_.job.train.epochs, latest.train_loss,
                      latest.validation_loss, stop_reason() != nullptr});
    if (since_history.lap(seconds_between_history_writes)) file.catch_up(history_);
    if (since_checkpoint.seconds() >= *plan_.job.train.checkpoint_every) {
      const Stopwatch saving;
      save(folder);
      seconds_aside_ += saving.seconds();
      since_checkpoint = {};
    }
    if (history_.epochs() == first_epoch) {
      since_first_epoch = {};
      seconds_aside_ = 0;
    }
  }
  file.catch_up(history_);
  const int64_t steps = (history_.epochs() - first_epoch) * trainer_.steps_per_epoch();
  if (steps <= 0) return std::nullopt;
  return (since_first_epoch.seconds() - seconds_aside_) / static_cast<double>(steps);
}

std::vector<double> EpochLoop::best_weights() const {
  return workspace_[plan_.validates() ? array::best_weights : array::weights].read();
}

const char* EpochLoop::stop_reason() const {
  const int64_t patience = *plan_.job.train.patience;
  const int64_t waits_since = std::max(history_.best_epoch(), *plan_.job.train.open_epochs);
  if (patience > 0 && history_.epochs() - waits_since >= patience) return "patience";
  return history_.epochs() >= *plan_.job.train.epochs ? "epochs" : nullptr;
}

void EpochLoop::save(const RunFolder& folder) const {
  Checkpoint checkpoint = take_checkpoint(plan_, workspace_, state_, history_);
  // An epoch's last step can ruin the weights after its loss was taken.
  for (const auto& [name, array] : checkpoint.arrays) {
    if (!std::ranges::all_of(array.values, [](double value) { return std::isfinite(value); })) {
      diverge(history_.epochs(), fmt::format("a value in {} is", name));
    }
  }
  save_checkpoint(folder / run_file::checkpoint, std::move(checkpoint));
}

void EpochLoop::diverge(int64_t epoch, std::string_view what) const {
  throw DivergenceError(
      "training diverged in epoch {}: {} not finite. Try a train.learning_rate below {}, or "
      "train.clip_norm = 1, and look for huge or unscaled values in the data",
      epoch, what, *plan_.job.train.learning_rate);
}

}  // namespace nnrun
