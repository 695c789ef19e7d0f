#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "run/check/elements.hpp"
#include "run/check/probes.hpp"
#include "train/minibatch_trainer.hpp"

namespace nnrun::checking {

using conformance::Element;
using conformance::Elements;

/// The first element at which two arrays differ. All NaNs are alike.
struct Mismatch {
  int64_t element = 0;
  Element expected, actual;
};

std::optional<Mismatch> first_mismatch(const Elements& expected, const Elements& actual);

/// The arrays that training writes, by name.
using State = std::map<std::string, Elements>;

/// A plan's training on one device, to be run again and again, and halted after any step.
///
/// Where the optimizer takes all rows at once, the host decides what runs next. The replay then has
/// one step: the run of a program that it was last told to `follow`.
class Replay {
 public:
  /// The plan outlives it.
  Replay(const Plan& plan, const Device& device);

  const Plan& plan() const { return plan_; }
  const Workspace& workspace() const { return workspace_; }
  /// For one member.
  const NamedProgram& program() const { return *program_; }
  int64_t steps_per_epoch() const { return plan_.steps; }

  /// The step becomes a run of `program` from the arrays that `leader` has now, in `epoch` from 0.
  /// A program is known by its address.
  void follow(const NamedProgram& program, const Workspace& leader, int64_t epoch);
  /// Goes back to before the first step. The program is prepared anew, since a fault may depend on
  /// all that an executable has done.
  void restart(std::span<const Probe> probes = {});
  /// Goes on until this many steps have run, counted through the epochs.
  void run_until(int64_t steps);

  /// Here and in `observed`, what the ABI leaves undefined is 0.
  State state() const;
  void set_state(const State& state);
  /// What that one of `restart`'s probes saw in the latest step, member after member.
  Elements observed(size_t probe) const;
  /// In proportion to the first member's loss in the first epoch's batches so far.
  double loss() const;

 private:
  const Plan& plan_;
  Workspace workspace_;
  std::unique_ptr<MinibatchTrainer> trainer_;
  const NamedProgram* program_ = nullptr;
  std::map<const NamedProgram*, Routine> followed_;
  State start_;
  std::optional<Routine> prepared_anew_;
  std::vector<Probe> probes_;
  int64_t steps_run_ = 0;
};

}  // namespace nnrun::checking
