#include "optimizer/schedule.hpp"
#include "training/epoch_program.hpp"
#include "training/full_batch/settings.hpp"
#include "training/minibatch_trainer.hpp"
#include "training/optimizers.hpp"

namespace nnrun {

const Method minibatch_method{
    .settle =
        [](Job& job) {
          settle_schedule(job.train);
          rule_out_damping(job);
          rule_out_targets(job);
        },
    .check = nullptr,
    .programs = [](const Plan& plan,
                   Share share) { return std::vector{epoch_program(plan, share)}; },
    .make = [](const Plan& plan, Workspace& workspace) -> std::unique_ptr<Trainer> {
      return std::make_unique<MinibatchTrainer>(plan, workspace);
    }};

}  // namespace nnrun
