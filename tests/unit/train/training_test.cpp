#include <unistd.h>

#include <fstream>
#include <set>

#include "train/epoch_loop.hpp"
#include "train/evaluator.hpp"
#include "train/loading.hpp"
#include "train/minibatch_trainer.hpp"
#include "train/programs/epoch_program.hpp"
#include "train/sample_weights.hpp"
#include "unit/graph/one_row.hpp"
#include "unit/train/plans.hpp"

namespace nnrun {
namespace {

/// Training rows in batches of 10, with row weights and dropout.
Plan small_plan(std::vector<Override> keys = {}, int rows = 103) {
  const std::string file = testing::TempDir() + "nnrun_rows_" + std::to_string(getpid()) + ".csv";
  {
    std::ofstream table(file);
    table << "a,b,w,y\n";
    for (int row = 0; row < rows; ++row) {
      table << row * 0.1 << ',' << row % 7 << ',' << 1 + row % 3 << ',' << row % 11 * 0.37 << '\n';
    }
  }
  keys.insert(keys.begin(), {{"data.train", file},
                             {"data.targets", "y"},
                             {"data.sample_weight", "w"},
                             {"data.validation", "0"},
                             {"data.test", "0"},
                             {"model.hidden", "[7, 5]"},
                             {"model.dropout", "0.2"},
                             {"train.batch", "10"}});
  Plan plan = make_plan(make_job(keys));
  std::filesystem::remove(file);
  return plan;
}

TEST(Epoch, MayRunInSeveralRangesOfSteps) {
  const Plan plan = small_plan();
  const auto run_cut_at = [&](int64_t cut) {
    Workspace workspace = load_workspace(plan, reference_device());
    MinibatchTrainer trainer(plan, workspace);
    trainer.run_epoch(0);
    trainer.begin_epoch(1);
    trainer.run_steps(0, cut);
    trainer.run_steps(cut, plan.steps);
    const EpochResult result = trainer.results().front();
    return std::tuple(result.loss, result.digest, workspace[array::weights].read());
  };
  for (const int64_t cut : {1, 4, 10, 11}) EXPECT_EQ(run_cut_at(cut), run_cut_at(0)) << cut;
}

TEST(Epoch, SeesEveryRowOnce) {
  // Steps this small move no weight, so the epoch's loss is that of the whole table.
  const Plan plan =
      small_plan({{"precision", "f64"}, {"model.dropout", "0"}, {"train.learning_rate", "1e-100"}});
  Workspace workspace = load_workspace(plan, reference_device());
  const double whole = Evaluator(Evaluation(plan), workspace).losses(0).front() /
                       total_sample_weight(plan.data().train);
  MinibatchTrainer trainer(plan, workspace);
  for (const int64_t epoch : {0, 1, 2})
    EXPECT_NEAR(trainer.run_epoch(epoch).front().loss, whole, 1e-14);
}

TEST(Epoch, TheDigestDependsOnEveryBitAndPlace) {
  const Plan plan = small_plan({{"precision", "f64"}});
  Workspace workspace = load_workspace(plan, reference_device());
  const MinibatchTrainer trainer(plan, workspace);
  std::set<uint64_t> digests;
  for (const std::vector<double>& start :
       {std::vector{1.0, 0.0}, {0.0, 1.0}, {1.0, -0.0}, {1 + 0x1p-52, 0.0}, {2.0, 0.0}}) {
    workspace[array::weights].write(start);
    trainer.run_steps(0, 0);
    EXPECT_TRUE(digests.insert(trainer.results().front().digest).second);
  }
}

TEST(Evaluator, RunsEachChunkOnceForAllMembers) {
  Plan plan = with_seeds(small_plan({}, 600), {1, 2, 3, 4, 5});
  plan.memory_limit = 1e-3;  // Chunks of 256 rows
  Workspace workspace = load_workspace(plan, reference_device());
  int runs = 0;
  workspace.watch([&](const NamedProgram&) { ++runs; });
  const Evaluator evaluator(Evaluation(plan), workspace);
  const std::vector<int64_t> members{4, 0, 1, 3};
  const auto together = evaluator.outputs_of(members, 0, FeedbackMode::closed);
  EXPECT_EQ(runs, 3);
  for (size_t index = 0; const int64_t member : members) {
    const Plan one = with_seeds(plan, {plan.members[member].seed});
    Workspace own = load_workspace(one, reference_device());
    EXPECT_EQ(together[index++], Evaluator(Evaluation(one), own).outputs(0)) << member;
  }
}

TEST(Evaluator, OfAFinishedEnsembleRunsOneMemberAtATime) {
  const SessionPlan session(with_seeds(small_plan({{"train.epochs", "1"}}), {1, 2, 3}).members);
  EpochLoop loop(session, reference_device());
  while (!loop.has_ended()) loop.run_epoch();
  EXPECT_EQ(loop.evaluator_for(session.plan_of(0)).losses(0).size(), 1U);
}

TEST(EpochProgram, SumsAcrossRowsInAtMostOneBlockForEachShard) {
  for (const auto& [shards, block] : {std::pair{"16", 32}, {"2", 52}}) {
    const NamedProgram program =
        epoch_program(small_plan({{"train.batch", "full"}, {"train.shards", shards}}));
    int sums = 0;
    for (const nnrun_instruction& instruction : program.instructions()) {
      if ((instruction.flags & NNRUN_ACROSS) == 0) continue;
      EXPECT_EQ(instruction.block, block);
      ++sums;
    }
    EXPECT_EQ(sums, 7);  // Three matrices, three biases and the loss.
  }
}

TEST(EpochProgram, AllowsFastMathOnlyWhenAsked) {
  EXPECT_EQ(epoch_program(small_plan()).flags(), 0);
  EXPECT_EQ(epoch_program(small_plan({{"math", "fast"}})).flags(), NNRUN_FAST_MATH);
}

}  // namespace
}  // namespace nnrun
