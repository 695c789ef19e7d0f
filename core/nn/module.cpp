#include "nn/module.hpp"

#include <algorithm>

#include "nn/modules/conv.hpp"
#include "nn/modules/embedding.hpp"
#include "nn/modules/layer_norm.hpp"
#include "nn/modules/pool.hpp"
#include "nn/modules/residual.hpp"

namespace nnrun {

std::span<const Module> all_modules() {
  static constexpr Module table[] = {modules::embedding, modules::conv, modules::layer_norm,
                                     modules::residual, modules::pool};
  return table;
}

const Parameter& LayerScope::find(std::string_view name) const {
  return network_.parameter_of(index_, name);
}

Value LayerScope::parameter(const Parameter& whole, int64_t first, Shape shape) const {
  Graph& graph = input_.graph();
  graph.set_label(whole.name);
  const Value part = graph.parameter(weights_.at(whole.offset + first), shape.m, shape.n);
  graph.set_label(layer().name);
  // A product needs its matrix in place, so the optimizers pass over a frozen layer's gradients.
  return whole.rate == 0 && !layer().is_frozen ? stop_gradient(part) : part;
}

Value LayerScope::tensor(std::string_view name) const {
  const Parameter& whole = find(name);
  return parameter(whole, 0, {1, whole.count()});
}

Value LayerScope::rows(const Parameter& whole, int64_t first, int64_t count) const {
  return parameter(whole, first * whole.columns, {count, whole.columns});
}

std::vector<Value> LayerScope::history(Value x, int64_t count, int64_t spacing, bool joined) const {
  if (count == 1) return {x};
  Graph& graph = x.graph();
  State past = graph.add_state(x.node().type, x.width());
  past.learns = x.node().learns;
  // Only what is computed has a past, which is 0 before the first step.
  graph.define(past, x.node().kind == Node::Kind::view ? nnrun::apply(NNRUN_COPY, {x}) : x);
  const int64_t steps = spacing * *period_, run = joined && steps == 1 ? count - 1 : 1;
  std::vector<Value> values;
  for (int64_t back = count - 1; back > 0; back -= run) {
    values.push_back(graph.delayed(past, {back * steps, run}));
  }
  values.push_back(x);
  return values;
}

Value LayerScope::apply(Module::Stage stage, Value x) const {
  for (const Module* module : layer().modules) {
    if (module->stage == stage) x = module->apply(*this, x);
  }
  return x;
}

Value LayerScope::apply_all() const {
  const Value sums = apply(Module::Stage::before_activation, input_);
  return apply(Module::Stage::after_activation, layer().activation->of(sums));
}

}  // namespace nnrun
