#pragma once

#include "runtime/workspace.hpp"
#include "train/long_sequences.hpp"
#include "train/plan.hpp"
#include "train/trainer.hpp"

namespace nnrun {

/// Runs a plan's `epoch_program`. A tool that looks at single steps does this:
///
///     Workspace workspace = load_workspace(plan, device);
///     MinibatchTrainer trainer(plan, workspace);
///     trainer.begin_epoch(0);
///     trainer.run_steps(0, 1);
///
/// and then reads `workspace[name]`, or prepares its own variant of the program in the workspace.
class MinibatchTrainer : public Trainer {
 public:
  /// The plan and the workspace outlive it.
  MinibatchTrainer(const Plan& plan, Workspace& workspace);

  std::vector<EpochResult> run_epoch(int64_t epoch) override {
    return run_slice(epoch, 0, plan_.steps);
  }
  std::vector<EpochResult> run_slice(int64_t epoch, int64_t first, int64_t end) override;
  int64_t steps_per_epoch() const override { return plan_.steps; }
  std::vector<std::string> state() const override {
    return plan_.optimizer->rule->moments(plan_.terms);
  }

  const NamedProgram& program() const { return program_; }
  /// Sends the epoch's keys and scalars.
  void begin_epoch(int64_t epoch);
  /// Steps [first, end) of the epoch that has begun. May return before they are done.
  void run_steps(int64_t first, int64_t end) const { run_steps(executable_, first, end); }
  /// The same with a variant of the program.
  void run_steps(const Routine& epoch, int64_t first, int64_t end) const {
    long_sequences_ ? long_sequences_->run_steps(epoch, first, end) : epoch.run(first, end);
  }
  /// Waits for the device. The digest is always current, the loss once the last step has run.
  std::vector<EpochResult> results() const;

 private:
  void compute_tables(int64_t epoch);

  const Plan& plan_;
  Workspace& workspace_;
  NamedProgram program_;
  Routine executable_;
  std::optional<LongSequences> long_sequences_;

  int64_t begun_epoch_ = -1, tables_epoch_ = -1;
  std::vector<int32_t> keys_;
  std::vector<double> hyperparameters_, sent_hyperparameters_;
  std::vector<std::byte> scalars_;  ///< As the device takes them
};

}  // namespace nnrun
