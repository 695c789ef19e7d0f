#include "training/trainer.hpp"

#include "training/minibatch_trainer.hpp"

namespace nnrun {

std::unique_ptr<Trainer> make_trainer(const Plan& plan, Workspace& workspace) {
  return std::make_unique<MinibatchTrainer>(plan, workspace);
}

}  // namespace nnrun
