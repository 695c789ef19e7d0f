#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/export/onnx/graph.hpp"
#include "io/export/step.hpp"

namespace nnrun::exporting {

/// Tensors whose last axis has a step's values.
struct StepTensors {
  std::map<int32_t, std::string> sources;  ///< By `Step::Source`, without the weights
  std::vector<std::string> memories;
  /// Instead, sources and predictions end in 1 x steps x channels: `Step::Part::convolutions`.
  bool are_sequences = false;
};

/// Adds a step for all members at once, and returns its predictions. The sources have `rank` axes.
/// With several members, predictions and memories have one more in front. The memories are moved
/// on.
std::string add_step(OnnxGraph& graph, const Ensemble& ensemble, const Step& step,
                     StepTensors& tensors, size_t rank);

}  // namespace nnrun::exporting
