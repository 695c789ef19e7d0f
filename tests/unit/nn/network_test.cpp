#include "base/named.hpp"
#include "nn/forward.hpp"
#include "nn/initial_weights.hpp"
#include "nn/loss.hpp"
#include "unit/graph/one_row.hpp"

namespace nnrun {
namespace {

const Activation* activation(std::string_view name) { return find_named(all_activations(), name); }

Value whole(Graph& graph, double number) { return graph.view(constant(Type::i32, number)); }

Dropout dropout_of(double rate, double key, Value row) {
  return {constant(Type::i32, Dropout::threshold_for(rate)), constant(Type::f64, 1 / (1 - rate)),
          constant(Type::i32, key), false, row};
}

/// Three inputs, then the targets of three outputs; as a class, the row is the second.
OneRow loss_of(const Network& network, const Loss& loss, const std::vector<double>& row,
               double dropout_rate = 0) {
  const auto function = [&](Graph& graph, const Operand& weights, const Operand& data) {
    std::optional<Dropout> dropout;
    if (dropout_rate > 0) dropout = dropout_of(dropout_rate, 5, whole(graph, 11));
    const Value output = forward(network, weights, {{graph.view(data, 3)}, dropout})[0];
    const Value target = loss.for_classes ? whole(graph, 1) : graph.view(data.at(3), 3);
    return sum(loss.of({output, target, std::isnan(row.back()), 0.8}));
  };
  return {function, static_cast<size_t>(network.flat_size()), row};
}

OneRow alone(const Activation& function) {
  return {[&](Graph& graph, const Operand& x, const Operand& /*data*/) {
            return function.of(graph.parameter(x, 1, 1));
          },
          1};
}

TEST(Gradients, FitFiniteDifferencesForEveryActivationAndLoss) {
  for (const Activation& hidden : all_activations()) {
    for (const Loss& loss : all_losses()) {
      const bool is_positive = loss.needs_positive_outputs;
      const Network network(
          3, {{5, &hidden}, {4, &hidden}, {3, activation(is_positive ? "exp" : "linear")}});
      const double second = is_positive ? 0.5 : -2.5;
      SCOPED_TRACE(std::string(hidden.name) + " " + std::string(loss.name));
      const std::vector<double> weights = initial_weights(network, 3);
      loss_of(network, loss, {0.4, -1.1, 0.8, 0.1, second, 1.5})
          .expect_gradient_fits_differences(weights);
      loss_of(network, loss, {0.4, -1.1, 0.8, 0.1, second, NAN}, 0.25)
          .expect_gradient_fits_differences(weights);
    }
  }
}

TEST(NaN, PassesThroughEveryActivationAndLoss) {
  for (const Activation& function : all_activations()) {
    EXPECT_TRUE(std::isnan(alone(function).value({NAN}))) << function.name;
  }
  const Network network(3, {{3, activation("linear")}});
  for (const Loss& loss : all_losses()) {
    for (int64_t output = 0; output < 3; ++output) {
      std::vector<double> weights = initial_weights(network, 1);
      weights[network.parameters().back().offset + output] = NAN;
      EXPECT_TRUE(std::isnan(loss_of(network, loss, {1, 2, 3, 4, 5, 6}).value(weights)))
          << loss.name;
    }
  }
}

TEST(Activations, StayFiniteForHugeArguments) {
  for (const Activation& function : all_activations()) {
    const OneRow row = alone(function);
    for (const double x : {-1e200, 1e200}) {
      EXPECT_TRUE(std::isfinite(row.value({x}))) << function.name;
      EXPECT_TRUE(std::isfinite(row.gradient({x})[0])) << function.name;
    }
  }
}

TEST(Activations, HaveTheirMatlabNames) {
  EXPECT_EQ(activation("tansig"), activation("tanh"));
  EXPECT_EQ(activation("logsig"), activation("sigmoid"));
  EXPECT_EQ(activation("purelin"), activation("linear"));
  EXPECT_EQ(activation("poslin"), activation("relu"));
  EXPECT_EQ(activation(""), nullptr);
}

TEST(Dropout, DropsItsShareAndKeepsTheMean) {
  constexpr int64_t units = 20000;
  const Network network(1, {{units, activation("linear")}, {1, activation("linear")}});
  const std::vector<double> ones(network.flat_size(), 1);
  const auto total = [&](double key, double row) {
    const auto function = [&](Graph& graph, const Operand& weights, const Operand& data) {
      return forward(network, weights,
                     {{graph.view(data)}, dropout_of(0.3, key, whole(graph, row))})[0];
    };
    return OneRow(function, ones.size()).value(ones);
  };
  EXPECT_NEAR(total(1, 0), units, 0.02 * units);
  EXPECT_NE(total(1, 0), total(1, 1));
  EXPECT_NE(total(1, 0), total(2, 0));
}

TEST(InitialWeights, FillTheRangeOfGlorotOrHe) {
  const Network network(50, {{70, activation("relu")}, {30, activation("tanh")}});
  const std::vector<double> weights = initial_weights(network, 1);
  const double bounds[] = {std::sqrt(6.0 / 50), 1 / std::sqrt(50.0), std::sqrt(6.0 / 100), 0};
  for (const double* bound = bounds; const Parameter& parameter : network.parameters()) {
    EXPECT_EQ(parameter.offset % 16, 0);
    const auto [low, high] =
        std::ranges::minmax(std::span(weights).subspan(parameter.offset, parameter.count()));
    EXPECT_NEAR(low, -0.95 * *bound, 0.05 * *bound) << parameter.name;
    EXPECT_NEAR(high, 0.95 * *bound, 0.05 * *bound) << parameter.name;
    ++bound;
  }
  EXPECT_NE(weights, initial_weights(network, 1 + (uint64_t{1} << 32)));
}

TEST(InitialWeights, OfNguyenAndWidrowSpreadTheTanhUnitsAlone) {
  const Network network(
      2, {{9, activation("tanh")}, {4, activation("relu")}, {3, activation("tanh")}});
  const std::vector<double> plain = initial_weights(network, 1);
  const std::vector<double> weights = nguyen_widrow_weights(network, 1, std::vector<InputSpan>(2));
  const std::vector<Parameter>& tensors = network.parameters();
  for (int unit = 0; unit < 9; ++unit) {
    const double first = weights[unit], second = weights[9 + unit];
    EXPECT_NEAR(std::hypot(first, second), 0.7 * 3, 1e-14);
    EXPECT_NEAR(weights[tensors[1].offset + unit], std::copysign(2.1, first) * (unit - 4) / 4,
                1e-14);
  }
  EXPECT_TRUE(std::equal(plain.begin() + tensors[2].offset, plain.end(),
                         weights.begin() + tensors[2].offset));
}

TEST(InitialWeights, OfNguyenAndWidrowCoverTheInputsWholeSpan) {
  const Network network(1, {{5, activation("tanh")}, {1, activation("linear")}});
  const std::vector<double> weights =
      nguyen_widrow_weights(network, 1, std::vector{InputSpan{2, 10}});
  for (int unit = 0; unit < 5; ++unit) {
    const double steepest_at = -weights[network.parameters()[1].offset + unit] / weights[unit];
    EXPECT_NEAR(steepest_at, 10 - 2 * unit, 1e-13);
  }
}

}  // namespace
}  // namespace nnrun
