// tests/e2e/test_pytorch.py holds whole runs of each optimizer against PyTorch.
#include "base/named.hpp"
#include "optim/optimizers.hpp"
#include "optim/schedule.hpp"
#include "unit/graph/one_row.hpp"

namespace nnrun {
namespace {

void expect_rates(const char* name, Schedule schedule, const std::vector<double>& rates) {
  schedule.kind = find_named(all_schedules(), name);
  schedule.learning_rate = 1;
  for (int64_t epoch = 0; epoch < std::ssize(rates); ++epoch) {
    EXPECT_NEAR(schedule.rate_in(epoch), rates[epoch], 1e-15) << epoch;
  }
}

TEST(Schedule, WarmsUpThenFallsThenHoldsItsLastRate) {
  expect_rates("constant", {.warmup_epochs = 3}, {0.25, 0.5, 0.75, 1, 1});
  expect_rates("cosine", {.epochs = 3}, {1, 0.75, 0.25, 0.25});
  expect_rates("linear", {.epochs = 5, .warmup_epochs = 1}, {0.5, 1, 0.75, 0.5, 0.25, 0.25});
  expect_rates("step", {.decay = 0.1, .decay_every = 2}, {1, 1, 0.1, 0.1, 0.01});
}

TEST(Optimizers, StateNeverBecomesSubnormal) {
  for (const Optimizer& optimizer : all_optimizers()) {
    const UpdateRule* rule = optimizer.rule;
    if (rule == nullptr) continue;
    const UpdateTerms terms{.momentum = true};
    std::vector<double> scalars(rule->scalar_count);
    rule->compute_scalars({.beta1 = 0.9, .beta2 = 0.9, .epsilon = 1e-8}, 1, 1e-3, scalars);

    NamedProgram program;
    const auto one = [&](const std::string& name) { return program.named(name, Type::f32, 1); };
    TensorUpdate update{program, {}, one("gradient"), one("weight")};
    update.scalars = program.named("scalars", Type::f32, std::ssize(scalars));
    for (const std::string& name : rule->moments(terms)) update.moments.push_back(one(name));
    update.hyperparameters = program.named("rates", Type::f32, hyperparameter::count);
    rule->write(update, terms);
    Workspace workspace(reference_device());
    const Routine step = workspace.prepare(program);
    workspace["scalars"].write(scalars);
    workspace["rates"].write(std::vector(hyperparameter::count, 0.9));

    for (int count = 0; count < 1200; ++count) {
      workspace["gradient"].write(std::vector{count == 0 ? 1.0 : 0.0});
      step.run();
      for (const std::string& name : rule->moments(terms)) {
        ASSERT_NE(std::fpclassify(static_cast<float>(workspace[name].read()[0])), FP_SUBNORMAL);
      }
    }
    EXPECT_EQ(workspace[rule->moments(terms)[0]].read()[0], 0) << optimizer.name;
    EXPECT_LT(workspace["weight"].read()[0], 0) << optimizer.name;
  }
}

}  // namespace
}  // namespace nnrun
