#include "nn/layer_gates.hpp"

#include <algorithm>

namespace nnrun {

LayerGates::LayerGates(const Network& network, size_t layer, const Operand& weights,
                       std::vector<std::vector<Value>> sources, std::optional<State> own)
    : network_(network),
      index_(layer),
      layer_(network.layers()[layer]),
      weights_(weights),
      sources_(std::move(sources)),
      graph_(sources_.front().front().graph()),
      scope_(network, layer, weights, sources_.front().front()),
      own_(own.value_or(State{})),
      chains_(network.has_state()) {}

Value LayerGates::of_sources(size_t gate) {
  if (chains_) return add_sources(bias(gate, Role::bias), gate);
  const Value products = add_sources(std::nullopt, gate);
  return layer_.has_bias ? products + tensor(gate, Role::bias) : products;
}

Value LayerGates::of_state(size_t gate) { return add_state(bias(gate, Role::state_bias), gate); }

Value LayerGates::of_both(size_t gate) {
  std::optional<Value> biases = bias(gate, Role::bias);
  if (biases) biases = *biases + tensor(gate, Role::state_bias);
  return add_state(add_sources(biases, gate), gate);
}

Value LayerGates::remember(const std::function<Value(Value last)>& next) {
  const State state = graph_.add_state(weights_.element_type(), layer_.size);
  const Value now = next(graph_.delayed(state));
  graph_.define(state, now);
  return now;
}

Value LayerGates::activate(Value x) {
  if (!layer_.cell->is_recurrent) x = scope_.apply(Module::Stage::before_activation, x);
  activated_ = x;
  return layer_.activation->of(x);
}

// A recurrent cell stays as PyTorch defines it, so all modules act on its output.
Value LayerGates::finish(Value y) const {
  if (layer_.cell->is_recurrent) y = scope_.apply(Module::Stage::before_activation, y);
  return scope_.apply(Module::Stage::after_activation, y);
}

Value LayerGates::tensor(size_t gate, Role role, size_t link, int64_t first, int64_t rows) {
  // A gate's weights follow each other by link, so a layer of many needs no search for each.
  const auto is_first_of_role = [&](const Parameter& it) {
    return it.gate == gate && it.role == role;
  };
  const std::span<const Parameter> own = network_.parameters_of(index_);
  const size_t first_of_gate = gate * (layer_.from.size() + (layer_.has_bias ? 1 : 0));
  const Parameter& whole =
      (&*std::ranges::find_if(own.subspan(first_of_gate), is_first_of_role))[link];
  return scope_.rows(whole, first, rows);
}

std::optional<Value> LayerGates::bias(size_t gate, Role role) {
  return layer_.has_bias ? std::optional(tensor(gate, role)) : std::nullopt;
}

Value LayerGates::add_product(const std::optional<Value>& start, Value x, Value matrix) const {
  if (!start) return matmul(x, matrix);
  return chains_ ? add_matmul(*start, x, matrix) : *start + matmul(x, matrix);
}

Value LayerGates::add_sources(std::optional<Value> total, size_t gate) {
  Value last = 0;
  for (size_t link = 0; link < sources_.size(); ++link) {
    for (int64_t row = 0; const Value& run : sources_[link]) {
      total = last = add_product(total, run, tensor(gate, Role::weight, link, row, run.width()));
      row += run.width();
    }
  }
  return last;
}

Value LayerGates::add_state(const std::optional<Value>& start, size_t gate) {
  const Value last = last_output();
  return add_product(start, last, tensor(gate, Role::state_weight, 0, 0, layer_.size));
}

}  // namespace nnrun
