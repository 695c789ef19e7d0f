#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/spatial.hpp"
#include "nn/network.hpp"

namespace nnrun {

class LayerScope;

/// A part that a layer without targets may have around its activation.
struct Module {
  enum class Stage { before_activation, after_activation };

  /// In model files and reports. `model.norm = "NAME"` asks for the module "NAME norm".
  std::string_view name;
  Stage stage;
  /// Whether a layer can have it. The network has its shapes by then, but not its parameters.
  bool (*fits)(const Network& network, const Layer& layer);
  /// What that takes, for a job that asks in vain. Empty where each layer that it fits has it.
  std::string_view needs;
  Value (*apply)(const LayerScope& scope, Value x);
  /// Their names follow the layer's. Null where it has none.
  std::vector<Parameter> (*parameters)(const Layer& layer) = nullptr;
  /// Phrases for a report. Null where its name says all.
  std::vector<std::string> (*describe)(const Layer& layer) = nullptr;
};

/// In the order in which they act.
std::span<const Module> all_modules();

/// What a module sees of its layer.
class LayerScope {
 public:
  /// With a `period`, the graph is one step of a sequence that the layer slides along, and its
  /// input has a position at every so many steps. Otherwise values hold all their positions.
  LayerScope(const Network& network, size_t layer, const Operand& weights, Value input,
             std::optional<int64_t> period = std::nullopt)
      : network_(network), index_(layer), weights_(weights), input_(input), period_(period) {}

  const Layer& layer() const { return network_.layers()[index_]; }
  /// What the layer reads.
  Value input() const { return input_; }
  bool is_one_step() const { return period_.has_value(); }

  /// One of the layer's tensors, as a vector.
  Value tensor(std::string_view name) const;
  /// Some rows of one, as a matrix.
  Value rows(const Parameter& whole, int64_t first, int64_t count) const;
  const Parameter& find(std::string_view name) const;
  /// In one step: `x` now and at the `count - 1` earlier places that lie `spacing` of the input's
  /// positions apart. The oldest comes first, and with `joined` neighbours share a value.
  std::vector<Value> history(Value x, int64_t count, int64_t spacing, bool joined) const;

  /// Applies the layer's modules of one stage.
  Value apply(Module::Stage stage, Value x) const;
  /// The output of a layer that has no weighted sums but its modules': a convolution or an
  /// embedding.
  Value apply_all() const;

 private:
  Value parameter(const Parameter& whole, int64_t first, Shape shape) const;

  const Network& network_;
  size_t index_;
  Operand weights_;
  Value input_;
  std::optional<int64_t> period_;
};

}  // namespace nnrun
