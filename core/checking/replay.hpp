#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "checking/probes.hpp"
#include "conformance/elements.hpp"
#include "training/minibatch_trainer.hpp"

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
class Replay {
 public:
  /// The plan outlives it.
  Replay(const Plan& plan, const Device& device);

  const Device& device() const { return workspace_.device(); }
  const NamedProgram& program() const { return trainer_.program(); }
  int64_t steps_per_epoch() const { return trainer_.steps_per_epoch(); }

  /// Goes back to before the first step. The program is prepared anew, since a fault may depend on
  /// all that an executable has done.
  void restart(std::span<const Probe> probes = {});
  /// Goes on until this many steps have run, counted through the epochs.
  void run_until(int64_t steps);

  State state() const;
  void set_state(const State& state);
  /// What that one of `restart`'s probes saw in the latest step.
  Elements observed(size_t probe) const;
  /// In proportion to the loss of the first epoch's steps so far.
  double loss() const { return trainer_.results().front().loss; }

 private:
  Workspace workspace_;
  MinibatchTrainer trainer_;
  State start_;
  std::optional<Executable> prepared_anew_;
  std::vector<Array> observed_;
  int64_t steps_run_ = 0;
};

}  // namespace nnrun::checking
