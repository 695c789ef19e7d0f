#include "optim/schedule.hpp"
#include "train/epoch_program.hpp"
#include "train/full_batch/settings.hpp"
#include "train/minibatch_trainer.hpp"
#include "train/optimizers.hpp"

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
