#pragma once

#include <string>
#include <vector>

#include "graph/operator.hpp"
#include "io/export/onnx/graph.hpp"

namespace nnrun::exporting {

/// The axes of a tensor that come before those of a graph's value.
struct LeadingAxes {
  int64_t members = 1;  ///< Several have the first axis, of what depends on weights
  int64_t of_data = 1;  ///< Rows, or sequences and steps

  int64_t count(const Node& node) const { return of_data + (members > 1 && node.learns ? 1 : 0); }
};

/// Adds an operation whose first input, the node `x`, ends in height x width x channels, and whose
/// result does. The others are vectors. No width is written into the graph, so it may be free.
std::string add_operation(OnnxGraph& graph, const Node& node, const Node& x,
                          const std::vector<std::string>& in, LeadingAxes leading);

}  // namespace nnrun::exporting
