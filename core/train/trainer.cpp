#include "train/trainer.hpp"

#include "train/full_batch_trainer.hpp"
#include "train/minibatch_trainer.hpp"
#include "train/programs/descent_programs.hpp"
#include "train/programs/epoch_program.hpp"
#include "train/programs/lm_programs.hpp"

namespace nnrun {

std::unique_ptr<Trainer> make_trainer(const Plan& plan, Workspace& workspace) {
  if (plan.optimizer->rule != nullptr) return std::make_unique<MinibatchTrainer>(plan, workspace);
  return make_full_batch_trainer(plan, workspace);
}

std::vector<NamedProgram> training_programs(const Plan& plan, Share share) {
  if (plan.optimizer->rule != nullptr) {
    std::vector<NamedProgram> programs = programs_for_long_sequences(plan);
    programs.push_back(epoch_program(plan, share));
    return programs;
  }
  if (plan.optimizer->descent != nullptr)
    return {descent::trial_program(plan, share), descent::accepting_program(plan, share)};
  return {lm::linearizing_program(plan, share), lm::trial_program(plan, share),
          lm::accepting_program(plan, share)};
}

}  // namespace nnrun
