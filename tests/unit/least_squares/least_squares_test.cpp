#include <unistd.h>

#include <fstream>
#include <numeric>

#include "optim/optimizers.hpp"
#include "train/evaluator.hpp"
#include "train/loading.hpp"
#include "train/memory_need.hpp"
#include "train/programs/epoch_program.hpp"
#include "train/programs/lm_programs.hpp"
#include "train/programs/normal_matrix.hpp"
#include "train/programs/objective.hpp"
#include "train/sample_weights.hpp"
#include "train/trainer.hpp"
#include "unit/graph/one_row.hpp"
#include "unit/graph/random_networks.hpp"
#include "unit/train/plans.hpp"

namespace nnrun {
namespace {

using Reals = std::vector<double>;

const std::string plain = "data.inputs = ['a', 'b', 'c']\ndata.targets = ['t', 'u']\n";

class LeastSquares : public testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directories(folder_); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  Plan plan_of(const std::string& table, const std::string& keys, const char* optimizer = "lm") {
    std::ofstream(folder_ / "rows.csv") << table;
    std::ofstream(folder_ / "job.toml")
        << keys << "\ndata.train = 'rows.csv'\ndata.sequence = 'run'\ndata.validation = 0\n"
        << "data.test = 0\ndata.scale = 'none'\ntrain.optimizer = '" << optimizer << "'\n";
    return make_plan(load_job(folder_ / "job.toml"));
  }

 private:
  std::filesystem::path folder_ = testing::TempDir() + "nnrun_squares_" + std::to_string(getpid());
};

void run_at(const Plan& plan, Workspace& workspace, const NamedProgram& program,
            const Reals& weights) {
  const Routine routine = workspace.prepare(program);
  workspace[array::weights].write(weights);
  set_feedback_mode(plan, workspace, 0);
  routine.run();
}

/// Its lower triangle, a vector for each row.
std::vector<Reals> normal_matrix(const Plan& plan, const Reals& weights, int64_t slab_bytes = 0) {
  const JacobianColumns columns(plan.network);
  NamedProgram program;
  const Operand out = program.named("out", plan.type, columns.count() * columns.stride());
  write_normal_matrix(program, plan, out, slab_bytes);
  Workspace workspace = load_workspace(plan, reference_device());
  run_at(plan, workspace, program, weights);
  std::vector<Reals> rows(columns.count());
  for (int64_t row = 0; row < columns.count(); ++row) {
    rows[row] = workspace["out"].read(row * columns.stride(), row + 1);
  }
  return rows;
}

/// The columns of J by central differences of the evaluator's predictions, and last the errors.
std::vector<Reals> differenced_jacobian(const Plan& plan, const Reals& weights) {
  constexpr double step = 1e-6;
  Workspace workspace = load_workspace(plan, reference_device());
  const Evaluator evaluator(Evaluation(plan), workspace);
  const Split& train = plan.data().train;
  const size_t width = train.targets.columns();
  const auto errors_at = [&](int64_t place, double change) {
    Reals moved = weights, errors;
    moved[place] += change;
    workspace[array::weights].write(moved);
    const Reals outputs = evaluator.outputs(0, plan.feedback_mode);
    for (const Sequence& sequence : train.sequences) {
      for (size_t row = sequence.first + plan.network.timing().warmup; row < sequence.end();
           ++row) {
        const double scale = train.weights.empty() ? 1 : std::sqrt(train.weights.at(row, 0));
        for (size_t column = 0; column < width; ++column) {
          const double error = outputs[row * width + column] - train.targets.at(row, column);
          if (!std::isnan(train.targets.at(row, column))) errors.push_back(error * scale);
        }
      }
    }
    return errors;
  };
  std::vector<Reals> columns;
  for (const Parameter& tensor : plan.network.parameters()) {
    for (int64_t place = tensor.offset; place < tensor.offset + tensor.count(); ++place) {
      Reals& column = columns.emplace_back(errors_at(place, step));
      std::ranges::transform(column, errors_at(place, -step), column.begin(),
                             [](double above, double below) { return (above - below) / step / 2; });
    }
  }
  columns.push_back(errors_at(0, 0));
  return columns;
}

void expect_near(const std::vector<Reals>& matrix, const std::vector<Reals>& jacobian,
                 double tolerance) {
  ASSERT_EQ(matrix.size(), jacobian.size());
  const auto dot = [&](size_t a, size_t b) {
    return std::inner_product(jacobian[a].begin(), jacobian[a].end(), jacobian[b].begin(), 0.0);
  };
  EXPECT_GT(dot(0, 0) + dot(matrix.size() - 2, matrix.size() - 2), 0);
  for (size_t row = 0; row < matrix.size(); ++row) {
    for (size_t column = 0; column <= row; ++column) {
      const double scale = 1 + std::sqrt(matrix[row][row] * matrix[column][column]);
      ASSERT_NEAR(matrix[row][column], dot(row, column), tolerance * scale) << row << " " << column;
    }
  }
}

TEST_F(LeastSquares, JacobiansOfRandomNetworksFitFiniteDifferences) {
  for (int seed = 0; seed < 40; ++seed) {
    Draws draws(seed);
    const std::string keys = random_network(draws, true);
    SCOPED_TRACE(keys);
    const std::string table =
        seed % 3 == 0 ? random_table(draws, {7, 7}, keys) : random_table(draws, {6, 1, 9}, keys);
    const Plan plan = plan_of(table, keys);
    if (plan.data().train.sequences.empty()) continue;
    const Reals weights = random_weights(plan.network, draws);
    const std::vector<Reals> jacobian = differenced_jacobian(plan, weights);
    expect_near(normal_matrix(plan, weights), jacobian, 1e-7);
    if (seed % 4 != 0) continue;
    expect_near(normal_matrix(plan_of(table, keys + "precision = 'f32'"), weights), jacobian, 1e-4);
  }
}

TEST_F(LeastSquares, TheSlabChangesNoBit) {
  for (int seed = 0; seed < 12; ++seed) {
    Draws draws(seed);
    const bool takes_rows = seed % 4 == 0;
    const std::string keys = (takes_rows ? plain + "model.hidden = [2]\nmodel.delays = '-1:1'\n"
                                         : random_network(draws, true)) +
                             "train.shards = " + draws.one_of({"1", "3", "6", "16"});
    SCOPED_TRACE(keys);
    const Plan plan = plan_of(takes_rows ? random_table(draws, {200, 150}, keys)
                                         : random_table(draws, {6, 1, 9, 4, 5, 9, 2, 7, 3}, keys),
                              keys);
    const Reals weights = random_weights(plan.network, draws);
    const std::vector<Reals> whole = normal_matrix(plan, weights);
    for (const int64_t rows : {1, 11, 50, 170}) {
      const int64_t bytes = rows * JacobianColumns(plan.network).stride() * 8;
      ASSERT_EQ(normal_matrix(plan, weights, bytes), whole) << rows;
    }
  }
}

TEST_F(LeastSquares, WindowsGiveTheLossAndTheGradientOfBackpropagation) {
  Draws draws(1);
  const Plan plan = plan_of(random_table(draws, {30, 4}),
                            plain +
                                "model = { hidden = [2], cell = 'lstm', feedback = '1:2' }\n"
                                "data.sample_weight = 'w'\ntrain.window = 8");
  const Reals weights = random_weights(plan.network, draws);
  NamedProgram program;
  const Operand gradient = program.named("gradient", Type::f64, plan.network.flat_size());
  const Operand loss = mean_loss_and_gradient(program, plan, array::weights, gradient);
  program.map(NNRUN_COPY, {}, program.named("loss", Type::f64, 1), {loss});
  Workspace workspace = load_workspace(plan, reference_device());
  run_at(plan, workspace, program, weights);

  const Reals last_row = normal_matrix(plan, weights).back();
  const double sample_weight = plan.folds.front().sample_weight;
  EXPECT_NEAR(last_row.back() / sample_weight, workspace["loss"].read()[0], 1e-14);
  for (size_t column = 0; const Parameter& tensor : plan.network.parameters()) {
    for (const double slope : workspace["gradient"].read(tensor.offset, tensor.count())) {
      EXPECT_NEAR(2 * last_row[column++] / sample_weight, slope, 1e-14) << tensor.name;
    }
  }
}

/// By Gauss-Jordan elimination, given the lower triangle.
double trace_of_inverse(const std::vector<Reals>& lower, size_t size, double shift) {
  std::vector<Reals> rows(size, Reals(2 * size));
  for (size_t row = 0; row < size; ++row) {
    for (size_t at = 0; at < size; ++at)
      rows[row][at] = lower[std::max(row, at)][std::min(row, at)];
    rows[row][row] += shift;
    rows[row][size + row] = 1;
  }
  for (size_t pivot = 0; pivot < size; ++pivot) {
    for (size_t row = 0; row < size; ++row) {
      const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
      for (size_t at = 0; at < 2 * size; ++at) rows[row][at] -= factor * rows[pivot][at];
    }
  }
  double trace = 0;
  for (size_t row = 0; row < size; ++row) trace += rows[row][size + row] / rows[row][row];
  return trace;
}

TEST_F(LeastSquares, TheEvidenceTakesTheTraceOfTheInverse) {
  constexpr double decay = 0.25;
  Draws draws(1);
  const Plan plan = plan_of(random_table(draws, {40}), plain + "model.hidden = [24]", "lm_bayes");
  const Reals weights = random_weights(plan.network, draws);
  Workspace workspace = load_workspace(plan, reference_device());
  workspace.allocate(array::controls, Type::f64, lm::Control::count).write(Reals{decay, 0, 0});
  run_at(plan, workspace, lm::linearizing_program(plan, {}), weights);
  EXPECT_NEAR(workspace[array::readings].read()[lm::Readings::inverse_trace],
              trace_of_inverse(normal_matrix(plan, weights), 146, decay), 1e-9);
}

TEST_F(LeastSquares, AFailedTrialRaisesMuUpToItsLimit) {
  Draws draws(1);
  const Plan plan = plan_of(random_table(draws, {9}), plain + "train.mu = 1\ntrain.mu_max = 100");
  const auto readings = [](double loss, double weights) {
    return Reals{8, 1, 0, 1, loss, weights};
  };
  const auto search_through = [&](const std::vector<Reals>& trials) {
    Reals control(lm::Control::count);
    const Spec::Hyperparameters& own = plan.members.front().hyperparameters;
    lm::DampingSearch search(own.damping, own.goals, 4);
    search.measure(readings(0, 0));
    search.begin(0);
    for (const Reals& trial : trials) {
      if (!search.is_over) search.judge(trial);
    }
    search.write(control);
    return fmt::format("mu {}, damping {}, accepted {}, loss {}, over {}: {}",
                       search.scalars[lm::DampingSearch::mu], control[lm::Control::damping],
                       control[lm::Control::accepted], search.mean_loss(), search.is_over,
                       search.stop);
  };
  const Reals failed = readings(NAN, NAN), overflowed = readings(1, INFINITY);
  EXPECT_EQ(search_through({failed}), "mu 10, damping 40, accepted 0, loss 2, over false: ");
  EXPECT_EQ(search_through({failed, readings(1, 1), readings(0.5, 1)}),
            "mu 1, damping 40, accepted 1, loss 1, over true: ");
  EXPECT_EQ(search_through({failed, overflowed, readings(2, 1)}),
            "mu 100, damping 400, accepted 0, loss 2, over true: mu_max");
}

TEST_F(LeastSquares, AMemberDoesNotDependOnTheOthers) {
  for (const char* optimizer : {"lm", "lm_bayes"}) {
    for (const char* cell : {"dense", "gru"}) {
      Draws draws(1);
      const Plan plan =
          plan_of(random_table(draws, {12, 9}),
                  plain + fmt::format("model = {{ hidden = [2], cell = '{}' }}", cell), optimizer);
      const auto results = [&](const std::vector<uint64_t>& seeds) {
        const Plan all = with_seeds(plan, seeds);
        Workspace workspace = load_workspace(all, reference_device());
        if (seeds.size() > 1) workspace[array::weights].write(Reals{NAN});
        const std::unique_ptr<Trainer> trainer = make_trainer(all, workspace);
        for (int64_t epoch = 0; epoch < 7; ++epoch) trainer->run_epoch(epoch);
        return trainer->run_epoch(7);
      };
      const std::vector<EpochResult> together = results({1, 2, 3, 4});
      EXPECT_TRUE(std::isnan(together[0].loss));
      for (const uint64_t seed : {2, 3, 4}) {
        EXPECT_EQ(together[seed - 1].digest, results({seed})[0].digest) << optimizer << cell;
      }
    }
  }
}

TEST_F(LeastSquares, WorkingMemoryIsFlatFromTwentyToTwoHundredThousandRows) {
  const auto plan_with = [&](const std::string& model, int rows) {
    std::string table = "run,a,t\n";
    for (int row = 0; row < rows; ++row) table += fmt::format("0,{},{}.5\n", row % 7, row % 97);
    return plan_of(table, "data.targets = ['t']\n" + model);
  };
  const std::string dense = "model.hidden = [32, 32, 32]";
  EXPECT_LT(memory_need(plan_with(dense, 200'000)).rows,
            memory_need(plan_with(dense, 20'000)).rows / 100 * 115);
  const std::string recurrent = "model = { hidden = [8], cell = 'gru' }";
  const auto rows_in_a_slab = [&](int rows) {
    const NamedProgram program = lm::linearizing_program(plan_with(recurrent, rows), {});
    return std::ranges::find(program.instructions(), uint32_t{NNRUN_LOWER} | NNRUN_CONTINUE,
                             &nnrun_instruction::flags)
        ->k;
  };
  EXPECT_LT(rows_in_a_slab(200'000), rows_in_a_slab(20'000) * 3 / 2);
}

}  // namespace
}  // namespace nnrun
