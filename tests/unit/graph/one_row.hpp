#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "graph/lowering.hpp"
#include "runtime/workspace.hpp"

namespace nnrun {

inline Device reference_device() { return {Plugin::load(REFERENCE_PLUGIN), 0}; }

/// A scalar of one row and its gradient by a flat array of weights, in f64 on the reference plugin.
class OneRow {
 public:
  using Function = std::function<Value(Graph& graph, const Operand& weights, const Operand& data)>;

  OneRow(const Function& function, size_t weight_count, const std::vector<double>& data = {0})
      : executable_(prepare(function, static_cast<int64_t>(weight_count), std::ssize(data))) {
    workspace_["data"].write(data);
    workspace_["seed"].write(std::vector{1.0});
  }

  const Program& program() const { return program_; }

  double value(const std::vector<double>& weights) const { return run(weights, "value")[0]; }
  std::vector<double> gradient(const std::vector<double>& weights) const {
    return run(weights, "gradient");
  }

  void expect_gradient_fits_differences(const std::vector<double>& weights) const {
    constexpr double step = 1e-6;
    const std::vector<double> derived = gradient(weights);
    EXPECT_TRUE(std::ranges::any_of(derived, [](double slope) { return std::abs(slope) > 1e-3; }));
    for (size_t index = 0; index < weights.size(); ++index) {
      std::vector<double> above = weights, below = weights;
      above[index] += step;
      below[index] -= step;
      EXPECT_NEAR(derived[index], (value(above) - value(below)) / (2 * step), 2e-8) << index;
    }
  }

 private:
  Routine prepare(const Function& function, int64_t weight_count, int64_t data_count) {
    const Operand weights = program_.named("weights", Type::f64, weight_count);
    const Operand data = program_.named("data", Type::f64, data_count);
    const Operand flat_gradient = program_.named("gradient", Type::f64, weight_count);
    std::vector<std::pair<int64_t, TensorView>> totals;
    program_.loop(1, NNRUN_INDEPENDENT, [&](Axis /*row*/) {
      Graph graph;
      const Value result = function(graph, weights, data);
      const auto gradients =
          differentiate(result, graph.view(program_.named("seed", Type::f64, 1)));
      const Lowering lowered(program_, {&result, 1}, gradients);
      program_.map(NNRUN_COPY, {}, program_.named("value", Type::f64, 1),
                   {lowered.operand(result)});
      BatchSums sums({.count = 1, .across = true});
      for (const RowGradient& gradient : gradients) {
        totals.emplace_back(gradient.parameter.node().source.offset,
                            lowered.sum_across(gradient, sums));
      }
    });
    for (const auto& [offset, total] : totals) {
      const TensorView place{flat_gradient.at(offset), total.shape};
      program_.map(NNRUN_COPY, total.shape, place.elements(), {total.elements()});
    }
    return workspace_.prepare(program_);
  }

  std::vector<double> run(const std::vector<double>& weights, const char* result) const {
    workspace_["weights"].write(weights);
    executable_.run();
    return workspace_[result].read();
  }

  NamedProgram program_;
  Workspace workspace_{reference_device()};
  Routine executable_;
};

}  // namespace nnrun
