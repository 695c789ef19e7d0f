#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "base/error.hpp"
#include "io/model_file.hpp"
#include "ir/nesting.hpp"
#include "train/evaluator.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/minibatch_trainer.hpp"
#include "train/predict.hpp"
#include "train/programs/epoch_program.hpp"
#include "unit/graph/one_row.hpp"
#include "unit/graph/random_networks.hpp"
#include "unit/train/plans.hpp"

namespace nnrun {
namespace {

namespace fs = std::filesystem;

class Sequences : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  /// An epoch is one step, which moves each weight by its gradient.
  Plan plan_of(const std::string& table, const std::string& keys) const {
    std::ofstream(folder_ / "rows.csv") << table;
    std::ofstream(folder_ / "job.toml")
        << keys
        << "\nprecision = 'f64'\ndata.train = 'rows.csv'\ndata.sequence = 'run'\n"
           "data.validation = 0\ndata.test = 0\ndata.scale = 'none'\ntrain.optimizer = 'sgd'\n"
           "train.learning_rate = 1\ntrain.batch = 'full'\ntrain.shards = 1\n";
    return make_plan(load_job(folder_ / "job.toml"));
  }

  Query query_of(const Plan& plan) const {
    return load_query(plan.data().schema, {folder_ / "rows.csv"}).all();
  }

  std::string complaint_about(const std::string& keys) const {
    try {
      Draws draws(1);
      plan_of(random_table(draws, {5, 6}), keys);
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  }

 private:
  fs::path folder_ = testing::TempDir() + "nnrun_sequences_" + std::to_string(getpid());
};

/// The training loss as a function of the weights.
class Objective {
 public:
  explicit Objective(const Plan& plan)
      : workspace_(load_workspace(plan, reference_device())), trainer_(plan, workspace_) {}

  double loss(const std::vector<double>& weights) {
    workspace_[array::weights].write(weights);
    return trainer_.run_epoch(0).front().loss;
  }

  std::vector<double> gradient(std::vector<double> weights) {
    loss(weights);
    std::ranges::transform(weights, workspace_[array::weights].read(), weights.begin(),
                           std::minus());
    return weights;
  }

 private:
  Workspace workspace_;
  MinibatchTrainer trainer_;
};

TEST_F(Sequences, GradientsOfRandomNetworksFitFiniteDifferences) {
  constexpr double step = 1e-6;
  for (int seed = 0; seed < 120; ++seed) {
    Draws draws(seed);
    const std::string keys = random_network(draws);
    SCOPED_TRACE(keys);
    const Plan plan = plan_of(
        seed % 3 == 0 ? random_table(draws, {7, 7}, keys) : random_table(draws, {6, 1, 9}, keys),
        keys);
    Objective objective(plan);
    const std::vector<double> weights = random_weights(plan.network, draws);
    const std::vector<double> gradient = objective.gradient(weights);
    EXPECT_TRUE(std::ranges::any_of(gradient, [](double slope) { return std::abs(slope) > 1e-5; }));
    // Along a random direction in each tensor, which any wrong element shows in.
    for (const Parameter& parameter : plan.network.parameters()) {
      std::vector<double> above = weights, below = weights;
      double slope = 0;
      for (int64_t at = parameter.offset; at < parameter.offset + parameter.count(); ++at) {
        const double direction = draws.real();
        above[at] += step * direction;
        below[at] -= step * direction;
        slope += gradient[at] * direction;
      }
      ASSERT_NEAR(slope, (objective.loss(above) - objective.loss(below)) / (2 * step), 1e-8)
          << parameter.name;
    }
  }
}

TEST_F(Sequences, AStoredModelPredictsTheSameBitsAloneAsInABatch) {
  for (int seed = 0; seed < 40; ++seed) {
    Draws draws(seed);
    const std::string keys = random_network(draws);
    SCOPED_TRACE(keys);
    const Plan plan = plan_of(random_table(draws, {6, 1, 9, 4}, keys), keys);
    const Ensemble made{
        Type::f64, plan.data().schema, plan.network, {random_weights(plan.network, draws)}};
    const Ensemble model = decode_model(encode_model({{made}}), "model").ensembles.front();
    const auto outputs_of = [](const Ensemble& it, const Query& query) {
      Workspace workspace = load_workspace(it, query, reference_device());
      const Evaluator evaluator(Evaluation(it, query), workspace);
      workspace[array::weights].write(it.members.front());
      return evaluator.outputs(0);
    };
    Query query = query_of(plan);
    const std::vector<double> together = outputs_of(made, query);
    const size_t width = model.network.output_width();
    for (const Sequence& sequence : plan.data().train.sequences) {
      query.sequences = {sequence};
      const std::vector<double> alone = outputs_of(model, query);
      for (size_t at = sequence.first * width; at < sequence.end() * width; ++at) {
        ASSERT_EQ(alone[at], together[at]) << at;
      }
    }
  }
}

constexpr const char* linear_loop =
    "inputs.p = ['x']\nlayers.out = { size = 1, bias = false, targets = ['y'], from = "
    "{ p = [0], out = [2, 3] } }\nmodel.warmup = 0\n";

/// The weights of x and of the output 3 and 2 steps ago.
std::vector<double> loop_weights(double x, double third, double second) {
  std::vector<double> weights(32);
  weights[0] = x;
  weights[16] = third;
  weights[17] = second;
  return weights;
}

TEST_F(Sequences, PaddingChangesNoBitOfAGradientEvenWhereItWouldBlowUp) {
  const std::string brief = "run,x,y\n1,0.3,0.1\n1,0.7,0.2\n1,0.2,0.5\n1,0.9,0.4\n";
  std::string padded = brief;
  for (int step = 0; step < 1000; ++step) padded += "2,0,\n";
  const std::vector<double> unstable = loop_weights(0.5, 30, 40);
  const Plan alone = plan_of(brief, linear_loop), beside = plan_of(padded, linear_loop);
  EXPECT_EQ(Objective(alone).gradient(unstable), Objective(beside).gradient(unstable));
}

TEST_F(Sequences, NoDerivativePassesACut) {
  constexpr int steps = 11, span = 4;
  const std::vector<double> weights = loop_weights(0.5, 0.3, -0.6);
  std::string table = "run,x,y\n";
  std::vector<double> y(steps), by_x(steps);
  double expected = 0;
  for (int step = 0; step < steps; ++step) {
    const double x = 1 + step % 3;
    table += fmt::format("1,{},0\n", x);
    y[step] = weights[0] * x;
    by_x[step] = x;
    for (const int delay : {2, 3}) {
      if (step >= delay) y[step] += weights[19 - delay] * y[step - delay];
      if (step % span >= delay) by_x[step] += weights[19 - delay] * by_x[step - delay];
    }
    expected += 2 * y[step] * by_x[step] / steps;
  }
  const Plan plan = plan_of(table, fmt::format("{}train.truncate = {}", linear_loop, span));
  EXPECT_NEAR(Objective(plan).gradient(weights)[0], expected, 1e-14);
}

TEST_F(Sequences, ASimulationThatBlowsUpNamesTheStep) {
  std::string table = "run,x,y\n1,1,0\n";
  for (int step = 0; step < 12; ++step) table += "2,1,0\n";
  const Plan plan = plan_of(table, linear_loop);
  const Ensemble model{Type::f64, plan.data().schema, plan.network, {loop_weights(1, 0, 1e100)}};
  const auto outputs = [&](bool one_step) {
    Observer nobody;
    std::vector<double> all;
    predict(
        {{model}},
        [&](const Schema&, const QueryOptions&) { return QueryRows::whole(query_of(plan)); },
        {one_step}, reference_device(), nobody,
        [&](const Prediction& it) { all = it.predictions[0].outputs; });
    return all;
  };
  EXPECT_EQ(outputs(true), std::vector(13, 1.0));
  try {
    outputs(false);
    FAIL();
  } catch (const DivergenceError& error) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "at step 9 of sequence 2", error.what());
  }
}

TEST_F(Sequences, MistakesInANetworkAreNamed) {
  const auto network = [](const char* first, const char* more = "", int size = 1) {
    return fmt::format(
        "inputs.p = ['a']\nlayers.one = {{ size = 2, from = {{ {} }} }}\n"
        "layers.two = {{ size = {}, targets = ['v'], from = {{ one = [0] }} }}\n{}",
        first, size, more);
  };
  EXPECT_EQ(complaint_about(network("p = [0], two = [1]")), "");
  for (const auto& [keys, words] : std::initializer_list<std::pair<std::string, const char*>>{
           {network("p = [0], two = [0, 1]"), "one reads two, which reads one"},
           {network("p = [0], one = [0]"), "job.toml:2: layers.one.from: a cycle needs a delay"},
           {network("p = [0], q = [0]"), "one reads \"q\", which is no input or layer"},
           {network("p = [0], one = [-1]"), "only an input can be read ahead"},
           {network("p = [0]", "", 3), "the layer two has the size 3, but needs 1"},
           {network("p = [0]", "inputs.q = ['b']"), "the input q is unused"},
           {network("p = [0]", "layers.x = { size = 1, from = { x = [1] } }"), "layer x is unused"},
           {network("p = [0], two = [1]", "model.readout = 'mean'"), "one reads the output two"},
           {network("p = [0], one = [1]", "train.open_epochs = 2"), "has no feedback"},
           {network("p = [0], one = [1]", "model.warmup = 6"), "no training sequence has a target"},
           {"data.targets = 'label'\ndata.inputs = 'a'\nmodel.feedback = 1", "targets are classes"},
           {"data.targets = 'v'\nmodel.cell = 'gru'\nmodel.activation = 'relu'", "has its own"},
       }) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, words, complaint_about(keys));
  }
}

TEST_F(Sequences, AGrusTimeLoopsAreShortAndKeepLittle) {
  constexpr int64_t steps = 2000;
  std::string table = "run,a,b,c,d,e,f,g,y\n";
  for (int step = 0; step < steps; ++step) table += "1,1,2,3,4,5,6,7,0.5\n";
  const Plan plan = plan_of(table, "data.targets = 'y'\nmodel = { hidden = [32], cell = 'gru' }");
  NamedProgram program = epoch_program(plan);
  program.view();
  std::vector<uint32_t> bodies;
  for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
    const nnrun_instruction& it = program.instructions()[index];
    if (it.opcode == NNRUN_LOOP && loops.size() == 2) bodies.push_back(it.body);
    if (loops.size() < 3) return;
    EXPECT_TRUE((it.opcode == NNRUN_MAP || it.opcode == NNRUN_MATMUL) && it.m == 1) << index;
  });
  EXPECT_EQ(bodies, (std::vector<uint32_t>{13, 23}));
  int64_t values = 0;
  for (const nnrun_buffer& buffer : program.buffers()) {
    if (buffer.storage == NNRUN_LOCAL) values += buffer.count / steps;
  }
  EXPECT_LE(values, 320);
  EXPECT_GE(memory_need(plan).rows, 9 * 32 * steps * sizeof(double));
}

}  // namespace
}  // namespace nnrun
