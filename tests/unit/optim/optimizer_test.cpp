// tests/e2e/test_pytorch.py holds whole runs of each optimizer against PyTorch.
#include "optim/schedule.hpp"
#include "train/optimizers.hpp"
#include "unit/graph/one_row.hpp"

namespace nnrun {
namespace {

TrainSettings settings(std::vector<Override> keys) {
  keys.push_back({"data.train", "unread.csv"});
  return make_job(keys).train;
}

void expect_rates(std::vector<Override> keys, const std::vector<double>& rates) {
  keys.push_back({"train.learning_rate", "1"});
  TrainSettings train = settings(keys);
  settle_schedule(train);
  for (int64_t epoch = 0; epoch < std::ssize(rates); ++epoch) {
    EXPECT_NEAR(learning_rate(train, epoch), rates[epoch], 1e-15) << epoch;
  }
}

TEST(Schedule, WarmsUpThenFallsThenHoldsItsLastRate) {
  expect_rates({{"train.warmup_epochs", "3"}}, {0.25, 0.5, 0.75, 1, 1});
  expect_rates({{"train.schedule", "cosine"}, {"train.epochs", "3"}}, {1, 0.75, 0.25, 0.25});
  expect_rates(
      {{"train.schedule", "linear"}, {"train.schedule_epochs", "5"}, {"train.warmup_epochs", "1"}},
      {0.5, 1, 0.75, 0.5, 0.25, 0.25});
  expect_rates({{"train.schedule", "step"}, {"train.decay_every", "2"}}, {1, 1, 0.1, 0.1, 0.01});
}

TEST(Optimizers, StateNeverBecomesSubnormal) {
  for (const Optimizer& optimizer : all_optimizers()) {
    if (optimizer.make_rule == nullptr) continue;
    TrainSettings train =
        settings({{optimizer.name == "sgd" ? "train.momentum" : "train.beta2", "0.9"}});
    const std::unique_ptr<UpdateRule> rule = optimizer.make_rule(train);
    std::vector<double> scalars(rule->scalar_count());
    rule->compute_scalars(1, 1e-3, scalars);

    NamedProgram program;
    const auto one = [&](const std::string& name) { return program.named(name, Type::f32, 1); };
    TensorUpdate update{program, {}, one("gradient"), one("weight")};
    update.scalars = program.named("scalars", Type::f32, std::ssize(scalars));
    for (const std::string& name : rule->moments()) update.moments.push_back(one(name));
    rule->write(update);
    Workspace workspace(reference_device());
    const Routine step = workspace.prepare(program);
    workspace["scalars"].write(scalars);

    for (int count = 0; count < 1200; ++count) {
      workspace["gradient"].write(std::vector{count == 0 ? 1.0 : 0.0});
      step.run();
      for (const std::string& name : rule->moments()) {
        ASSERT_NE(std::fpclassify(static_cast<float>(workspace[name].read()[0])), FP_SUBNORMAL);
      }
    }
    EXPECT_EQ(workspace[rule->moments()[0]].read()[0], 0) << optimizer.name;
    EXPECT_LT(workspace["weight"].read()[0], 0) << optimizer.name;
  }
}

}  // namespace
}  // namespace nnrun
