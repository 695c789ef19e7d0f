#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "graph/graph.hpp"

namespace nnrun {

/// What a cell builds one step of a layer from. Gates count as in `Cell::gates`.
class Gates {
 public:
  virtual ~Gates() = default;

  /// The weighted sources plus the bias.
  virtual Value of_sources(size_t gate) = 0;
  /// The layer's weighted last output plus the state's bias.
  virtual Value of_state(size_t gate) = 0;
  /// The sum of those two.
  virtual Value of_both(size_t gate) = 0;
  /// The layer's output a step ago.
  virtual Value last_output() = 0;
  /// A further state of the layer's size: its value now, given its value a step ago.
  virtual Value remember(const std::function<Value(Value last)>& next) = 0;
  /// The layer's activation.
  virtual Value activate(Value x) = 0;
};

struct Cell {
  std::string_view name;
  std::span<const std::string_view> gates;
  Value (*step)(Gates& gates);
  bool is_recurrent = true;
  /// Otherwise it has its own, and its outputs lie in [-1, 1].
  bool takes_activation = false;
};

/// "dense" comes first.
std::span<const Cell> all_cells();

}  // namespace nnrun
