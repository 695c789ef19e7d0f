#pragma once

#include "train/full_batch/descent_programs.hpp"
#include "train/full_batch/settings.hpp"
#include "train/optimizers.hpp"

namespace nnrun {

/// The rule outlives it.
std::unique_ptr<Trainer> make_descent_trainer(const Plan& plan, Workspace& workspace,
                                              const Descent& rule);

template <typename Rule>
constexpr Method descent_method() {
  return {.settle =
              [](Job& job) {
                settle_full_batch(job);
                rule_out_damping(job);
              },
          .check = nullptr,
          .programs =
              [](const Plan& plan, Share share) {
                return std::vector{descent::trial_program(plan, Rule(), share),
                                   descent::turn_program(plan, Rule(), share)};
              },
          .make =
              [](const Plan& plan, Workspace& workspace) {
                static const Rule rule{};
                return make_descent_trainer(plan, workspace, rule);
              }};
}

}  // namespace nnrun
