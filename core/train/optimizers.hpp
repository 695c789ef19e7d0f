#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "optim/optimizer.hpp"
#include "train/trainer.hpp"

namespace nnrun {

/// What is done for a kind of `Trainer`, in this order.
struct Method {
  /// Chooses defaults, and rules out keys. The data has not been rounded to a precision yet.
  void (*settle)(Job& job);
  /// Refuses a plan that it can't train, before any memory is allocated. May be null.
  void (*check)(const Plan& plan);
  /// All that its trainer runs.
  std::vector<NamedProgram> (*programs)(const Plan& plan, Share share);
  std::unique_ptr<Trainer> (*make)(const Plan& plan, Workspace& workspace);
  /// Set where its matrices dwarf the weights: what to do if they don't fit.
  const char* memory_advice = nullptr;
};

extern const Method minibatch_method, rprop_method, scg_method, lbfgs_method;
extern const Method lm_method, lm_bayes_method;

struct Optimizer {
  std::string_view name;
  std::string_view alias;  ///< MATLAB's name for it
  const Method* method;
  /// Only with `minibatch_method`. Also chooses its defaults, and rules out the other rules' keys.
  std::unique_ptr<UpdateRule> (*make_rule)(TrainSettings& train) = nullptr;
};

std::span<const Optimizer> all_optimizers();

}  // namespace nnrun
