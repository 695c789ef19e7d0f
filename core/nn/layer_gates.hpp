#pragma once

#include <optional>
#include <vector>

#include "nn/module.hpp"

namespace nnrun {

/// A layer's weighted sums. In a network with state each is one chain of fma, from the bias through
/// the sources to the state, which takes the fewest instructions in a time loop.
class LayerGates : public Gates {
 public:
  /// `sources` has the `runs_of` each link. `own` is the state of a recurrent cell's outputs.
  LayerGates(const Network& network, size_t layer, const Operand& weights,
             std::vector<std::vector<Value>> sources, std::optional<State> own);

  Value of_sources(size_t gate) override;
  Value of_state(size_t gate) override;
  Value of_both(size_t gate) override;
  Value last_output() override { return graph_.delayed(own_); }
  Value remember(const std::function<Value(Value last)>& next) override;
  Value activate(Value x) override;
  /// The layer's output, given its cell's.
  Value finish(Value y) const;
  /// What the layer's own activation was applied to, if it has one.
  std::optional<Value> activated() const { return activated_; }

 private:
  using Role = Parameter::Role;

  /// `rows` rows of a tensor, from row `first`.
  Value tensor(size_t gate, Role role, size_t link = 0, int64_t first = 0, int64_t rows = 1);
  std::optional<Value> bias(size_t gate, Role role);
  Value add_product(const std::optional<Value>& start, Value x, Value matrix) const;
  Value add_sources(std::optional<Value> total, size_t gate);
  Value add_state(const std::optional<Value>& start, size_t gate);

  const Network& network_;
  size_t index_;
  const Layer& layer_;
  Operand weights_;
  std::vector<std::vector<Value>> sources_;
  Graph& graph_;
  LayerScope scope_;
  State own_;
  bool chains_;
  std::optional<Value> activated_;
};

}  // namespace nnrun
