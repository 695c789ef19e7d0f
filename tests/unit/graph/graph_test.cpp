#include "ir/catalog.hpp"
#include "unit/graph/one_row.hpp"

namespace nnrun {
namespace {

int64_t count_of(const Program& program, uint32_t opcode) {
  return std::ranges::count(program.instructions(), opcode, &nnrun_instruction::opcode);
}

TEST(Reverse, EveryRealFunctionFitsFiniteDifferences) {
  for (uint32_t function = NNRUN_NEGATE; function <= NNRUN_SELECT; ++function) {
    if (function == NNRUN_LESS || function == NNRUN_EQUAL) continue;
    const FunctionInfo& info = function_info(function);
    SCOPED_TRACE(info.name);
    const auto loss = [&](Graph& graph, const Operand& weights, const Operand& data) {
      const Value a = graph.parameter(weights, 1, 2), b = graph.parameter(weights.at(2), 1, 2);
      const Value repeated = graph.parameter(weights.at(4), 1, 1);
      const Value first = function == NNRUN_SELECT ? less(a, b) : a;
      const Value y = info.arity == 1   ? apply(function, {a})
                      : info.arity == 2 ? apply(function, {a, b})
                                        : apply(function, {first, b, repeated});
      return sum(y * graph.view(data, 2));
    };
    OneRow(loss, 5, {0.7, -1.3}).expect_gradient_fits_differences({0.3, 1.4, 0.9, 0.6, -0.8});
  }
}

TEST(Reverse, AddsTheTermsOfSharedAndRepeatedValues) {
  const auto loss = [](Graph& graph, const Operand& weights, const Operand& /*data*/) {
    const Value wide = graph.parameter(weights, 1, 3), one = graph.parameter(weights.at(3), 1, 1);
    return sum(wide + one) * sum(wide * wide * one) + one;
  };
  OneRow(loss, 4).expect_gradient_fits_differences({0.3, -0.4, 0.9, 0.6});
}

TEST(Reverse, ACustomDerivativeReplacesTheDerivedOne) {
  const auto loss = [](Graph& graph, const Operand& weights, const Operand& /*data*/) {
    const Value x = graph.parameter(weights, 1, 1);
    return with_derivative(x * x, x, [](Value delta) { return delta * 7; });
  };
  const OneRow row(loss, 1);
  EXPECT_EQ(row.value({3}), 9);
  EXPECT_EQ(row.gradient({3}), std::vector{7.0});
}

TEST(Lowering, WritesNothingDeadAndNothingTwice) {
  const auto loss = [](Graph& graph, const Operand& weights, const Operand& data) {
    const Value y = matmul(graph.view(data, 2), graph.parameter(weights, 2, 3));
    exp(y);
    return sum(abs(y) + abs(y));
  };
  const OneRow row(loss, 6, {1, 2});
  // Forward, and the sum across rows; none for a gradient by the data.
  EXPECT_EQ(count_of(row.program(), NNRUN_MATMUL), 2);
  const auto& all = row.program().instructions();
  EXPECT_EQ(std::ranges::count(all, NNRUN_EXP, &nnrun_instruction::function), 0);
  EXPECT_EQ(std::ranges::count(all, NNRUN_ABS, &nnrun_instruction::function), 1);
  EXPECT_EQ(row.gradient({1, -1, 1, 1, -1, 1}), (std::vector<double>{2, -2, 2, 4, -4, 4}));
}

TEST(Graph, RefusesValuesOfDifferentWidths) {
  Graph graph;
  EXPECT_THROW(graph.iota(2) + graph.iota(3), std::logic_error);
}

}  // namespace
}  // namespace nnrun
