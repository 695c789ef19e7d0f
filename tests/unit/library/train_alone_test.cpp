// Linked with `train` and the folders below it: no reader, no job file and no console.
#include <gtest/gtest.h>

#include "train/session.hpp"

namespace nnrun {
namespace {

TEST(TrainAlone, FitsALineFromASpec) {
  constexpr size_t rows = 20;
  const auto data = std::make_shared<Dataset>();
  data->schema.inputs = {{"x"}};
  data->schema.targets = {{"y"}};
  data->train = {.rows = rows,
                 .own_rows = rows,
                 .inputs = Matrix(Precision::f64, rows, 1),
                 .targets = Matrix(Precision::f64, rows, 1)};
  for (size_t row = 0; row < rows; ++row) {
    const double x = static_cast<double>(row) / rows;
    data->train.inputs.set_row(row, std::array{x});
    data->train.targets.set_row(row, std::array{3 * x - 1});
  }
  const auto network =
      std::make_shared<const Network>(1, std::vector<Layer>{{1, &all_activations().front()}});
  const Optimizer& lm = *std::ranges::find(all_optimizers(), "lm", &Optimizer::name);
  const SessionPlan plan(
      {{.data = data,
        .network = network,
        .method = {.loss = &all_losses().front(), .optimizer = &lm, .type = Type::f64},
        .batch = rows,
        .hyperparameters = {.damping = {1e-3, 0.1, 10, 1e10}, .epochs = 10}}});

  Session session(plan, {Device(Plugin::load(PLUGIN_FOLDER "/nnrun-reference.so"), 0)});
  Observer silent;
  ASSERT_TRUE(session.run(silent));
  const std::vector<double> weights = session.model_of(0).members.front();
  EXPECT_NEAR(weights.at(network->parameters()[0].offset), 3, 1e-9);
  EXPECT_NEAR(weights.at(network->parameters()[1].offset), -1, 1e-9);
}

}  // namespace
}  // namespace nnrun
