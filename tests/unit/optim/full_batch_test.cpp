// tests/e2e/test_pytorch.py holds whole runs against PyTorch and against the papers.
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <numeric>

#include "optim/full_batch/line_search.hpp"
#include "optim/full_batch/vectors.hpp"
#include "train/first_weights.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/programs/objective.hpp"
#include "train/trainer.hpp"
#include "unit/graph/one_row.hpp"
#include "unit/train/plans.hpp"

namespace nnrun {
namespace {

using Keys = std::vector<Override>;

const Keys on_rows{{"data.targets", "y,z"}};
const Keys on_classes{{"data.targets", "label"}};
const Keys with_feedback{
    {"data.targets", "y"}, {"data.sequence", "run"}, {"model.feedback", "1:2"}};
const Keys with_a_gru{{"data.targets", "y,z"}, {"data.sequence", "run"}, {"model.cell", "gru"}};

/// With row weights, empty targets, and sequences of 9 rows and a shorter last one.
Plan full_batch_plan(Keys keys, const Keys& more = {}, int rows = 203) {
  const std::string file = fmt::format("{}nnrun_full_batch_{}.csv", testing::TempDir(), getpid());
  {
    std::ofstream table(file);
    table << "run,a,b,w,y,z,label\n";
    for (int row = 0; row < rows; ++row) {
      const double a = row % 13 * 0.3, b = row % 7;
      table << fmt::format("{},{},{},{},{},{},k{}\n", row / 9, a, b, 1 + row % 3, a * b,
                           row % 5 == 0 ? "" : std::to_string(a - b), row % 7 / 3);
    }
  }
  keys.insert(keys.begin(), {{"data.train", file},
                             {"data.inputs", "a,b"},
                             {"data.sample_weight", "w"},
                             {"data.validation", "0"},
                             {"data.test", "0"},
                             {"model.hidden", "[3]"},
                             {"train.optimizer", "scg"}});
  keys.insert(keys.end(), more.begin(), more.end());
  Plan plan = make_plan(make_job(keys));
  std::filesystem::remove(file);
  return plan;
}

struct Objective {
  std::vector<double> gradient;
  double loss, loss_alone;
  size_t instructions;
};

Objective objective_at(const Plan& plan, const std::vector<double>& weights, int64_t budget = 0) {
  NamedProgram program;
  const auto flat = [&](const char* name) {
    return program.named(name, plan.type, std::ssize(weights));
  };
  const Operand gradient = flat("gradient");
  const Operand losses = program.named("losses", plan.type, 2);
  program.map(NNRUN_COPY, {}, losses,
              {mean_loss_and_gradient(program, plan, "at", gradient, budget)});
  program.map(NNRUN_COPY, {}, losses.at(1), {mean_loss(program, plan, "at")});
  Workspace workspace = load_workspace(plan, reference_device());
  const Routine routine = workspace.prepare(program);
  workspace["at"].write(weights);
  routine.run();
  const std::vector<double> both = workspace["losses"].read();
  return {workspace["gradient"].read(), both[0], both[1], program.instructions().size()};
}

TEST(ExampleSum, SlabsChangeNoBitAndAddFewInstructions) {
  for (const Keys& keys : {on_rows, on_classes, with_feedback, with_a_gru}) {
    for (const char* shards : {"1", "3", "7", "16"}) {
      const Plan plan = full_batch_plan(keys, {{"train.shards", shards}});
      const std::vector<double> weights = first_weights(with_seeds(plan, {5}).members.front());
      const Objective whole = objective_at(plan, weights);
      EXPECT_EQ(whole.loss, whole.loss_alone);
      for (const int64_t budget : {1, 400, 3000, 12'000, 60'000}) {
        const Objective cut = objective_at(plan, weights, budget);
        EXPECT_EQ(cut.loss, whole.loss) << shards << " shards in " << budget << " bytes";
        EXPECT_EQ(cut.gradient, whole.gradient) << shards << " shards in " << budget << " bytes";
        EXPECT_LT(cut.instructions, whole.instructions * 3 / 2);
      }
    }
  }
}

TEST(ExampleSum, GivesTheGradientOfTheMeanLoss) {
  for (const Keys& keys : {on_rows, on_classes, with_feedback, with_a_gru}) {
    const Plan plan = full_batch_plan(keys, {{"precision", "f64"}}, 50);
    const std::vector<double> weights = first_weights(with_seeds(plan, {5}).members.front());
    const std::vector<double> gradient = objective_at(plan, weights).gradient;
    for (const Parameter& tensor : plan.network.parameters()) {
      const auto loss_after = [&](double change) {
        std::vector<double> moved = weights;
        moved[tensor.offset] += change;
        return objective_at(plan, moved).loss;
      };
      EXPECT_NEAR(gradient[tensor.offset], (loss_after(1e-6) - loss_after(-1e-6)) / 2e-6, 1e-8)
          << tensor.name;
    }
  }
}

TEST(ExampleSum, WorkingMemoryDoesNotGrowWithTheRows) {
  const auto bytes = [](int rows) {
    return memory_need(full_batch_plan(on_rows, {{"model.hidden", "[500]"}}, rows)).rows;
  };
  EXPECT_LT(bytes(100'000), bytes(20'000) * 5 / 4);
}

TEST(Vectors, LongDotProductsTakeEveryTerm) {
  for (const int64_t count : {5, 16384, 16385, 20480}) {
    NamedProgram program;
    const Operand values = program.named("values", Type::f64, count + 1);
    write_dot(program, program.named("dot", Type::f64, 1), values, values.at(1), count);
    Workspace workspace(reference_device());
    const Routine routine = workspace.prepare(program);
    std::vector<double> numbers(count + 1);
    std::iota(numbers.begin(), numbers.end(), 1);
    workspace["values"].write(numbers);
    routine.run();
    EXPECT_EQ(workspace["dot"].read()[0] * 3,
              static_cast<double>(count * (count + 1) * (count + 2)));
  }
}

/// `line` gives the loss and the slope at a step.
std::vector<Trial> trials_on(const auto& line, double first_step) {
  const auto [loss, slope] = line(0.0);
  std::vector<Trial> trials;
  while (const std::optional<double> step = search_line({loss, slope}, first_step, trials)) {
    trials.push_back({*step, line(*step).first, line(*step).second});
  }
  return trials;
}

TEST(LineSearch, MeetsTheStrongWolfeConditionsFromAnyFirstStep) {
  // The first test function of More and Thuente (1994), with an overflow far out.
  const auto line = [](double x) {
    const double below = x * x + 2;
    return std::pair{x > 50 ? INFINITY : -x / below, (x * x - 2) / (below * below)};
  };
  for (const double first : {1e-6, 1e-2, 1.0, 40.0, 1e6}) {
    const std::vector<Trial> trials = trials_on(line, first);
    EXPECT_TRUE(lowers_enough({0, -0.5}, trials.back())) << first;
    EXPECT_LE(std::abs(trials.back().slope), 0.45) << first;
    EXPECT_LE(trials.size(), 11) << first;
  }
}

TEST(LineSearch, EndsOnItsBestStepAtAKinkAndTriesNothingUphill) {
  const auto kink = [](double x) { return std::pair{std::abs(x - 0.3), x < 0.3 ? -1.0 : 1.0}; };
  const std::vector<Trial> trials = trials_on(kink, 1);
  EXPECT_EQ(trials.back().loss, std::ranges::min(trials, {}, &Trial::loss).loss);
  EXPECT_NEAR(trials.back().step, 0.3, 1e-4);
  EXPECT_TRUE(trials_on([](double x) { return std::pair{x, 1.0}; }, 1).empty());
}

using Track = std::vector<std::tuple<double, uint64_t, std::string>>;

/// Of the last member. Before the epoch `moves_at`, it moves to a new workspace and trainer.
Track track_of(const Plan& first, const std::vector<uint64_t>& seeds, int64_t moves_at = -1) {
  const Plan plan = with_seeds(first, seeds);
  auto workspace = std::make_unique<Workspace>(load_workspace(plan, reference_device()));
  std::unique_ptr<Trainer> trainer = make_trainer(plan, *workspace);
  Track track;
  for (int64_t epoch = 0; epoch < 16; ++epoch) {
    if (epoch == moves_at) {
      auto home = std::make_unique<Workspace>(load_workspace(plan, reference_device()));
      std::unique_ptr<Trainer> heir = make_trainer(plan, *home);
      std::vector<std::string> names = trainer->state();
      names.emplace_back(array::weights);
      for (const std::string& name : names) (*home)[name].write((*workspace)[name].read());
      std::ranges::copy(trainer->scalars(0), heir->scalars(0).begin());
      trainer = std::move(heir);
      workspace = std::move(home);
    }
    const EpochResult result = trainer->run_epoch(epoch).back();
    track.emplace_back(result.loss, result.digest, result.stop);
  }
  return track;
}

TEST(Descent, AMemberDependsOnItsOwnStateAlone) {
  Keys closing = with_feedback;
  closing.push_back({"train.open_epochs", "5"});
  for (const char* optimizer : {"rprop", "scg", "lbfgs"}) {
    for (const Keys& keys : {on_rows, on_classes, closing, with_a_gru}) {
      const Plan plan = full_batch_plan(keys, {{"train.optimizer", optimizer}}, 50);
      const Track alone = track_of(plan, {3});
      EXPECT_LT(std::get<0>(alone.back()), std::get<0>(alone[5])) << optimizer;
      EXPECT_EQ(track_of(plan, {1, 2, 3}), alone) << optimizer;
      for (const int64_t epoch : {5, 12}) EXPECT_EQ(track_of(plan, {3}, epoch), alone) << optimizer;
    }
  }
}

TEST(Descent, ForgetsAllWhenTheLoopCloses) {
  for (const char* optimizer : {"rprop", "scg", "lbfgs"}) {
    const Plan plan = full_batch_plan(
        with_feedback,
        {{"train.optimizer", optimizer}, {"train.open_epochs", "4"}, {"train.goal", "100"}}, 50);
    Workspace workspace = load_workspace(plan, reference_device());
    const auto trainer = make_trainer(plan, workspace);
    for (int64_t epoch = 0; epoch < 4; ++epoch) EXPECT_EQ(trainer->run_epoch(epoch)[0].stop, "");

    const Plan closed = full_batch_plan(with_feedback, {{"train.optimizer", optimizer}}, 50);
    Workspace other = load_workspace(closed, reference_device());
    other[array::weights].write(workspace[array::weights].read());
    const auto fresh = make_trainer(closed, other);
    for (int64_t epoch = 0; epoch < 4; ++epoch) {
      const EpochResult result = trainer->run_epoch(4 + epoch)[0];
      EXPECT_EQ(result.digest, fresh->run_epoch(epoch)[0].digest) << optimizer;
      EXPECT_EQ(result.loss, objective_at(closed, other[array::weights].read()).loss) << optimizer;
      EXPECT_EQ(result.stop, "goal");
    }
  }
}

}  // namespace
}  // namespace nnrun
