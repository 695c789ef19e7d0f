#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "train/model.hpp"

namespace nnrun::exporting {

/// What one member computes for a row, or at a step of a sequence: the graph that `predict` runs,
/// up to its scaled targets or probabilities. A sequence's one prediction is that of its last step.
class Step {
 public:
  /// What the graph's views read, as their `buffer`.
  enum Source : int32_t {
    weights,
    measured,    ///< The scaled targets that feedback carries, or NaN for the network's own
    read_count,  ///< The steps after the warm-up so far, this one included
    features,    ///< Of `Part::rest`: the output of the convolutions
    positions,   ///< Where those shorten the sequence: for each, whether it has this step
    first_tap,   ///< And one more for each further of `Network::input_taps`
  };

  /// Convolutions along the steps can take a whole sequence, and leave the `rest` to a step. The
  /// graph of those `convolutions` has one prediction, and is right for any length.
  enum class Part { all, convolutions, rest };

  struct Prediction {
    int node;
    int64_t first;  ///< Among the network's outputs
  };

  /// A value that later steps read. Its last `depth` lie side by side, the oldest first.
  struct Memory {
    int node = Node::none;
    int64_t width = 0;
    int64_t depth = 0;

    int64_t size() const { return width * depth; }
  };

  explicit Step(const Ensemble& ensemble, Part part = Part::all);

  /// Their inputs name no custom node, but the node that it stands for. Whatever depends on a
  /// member's weights `learns`.
  const std::vector<Node>& nodes() const { return nodes_; }
  /// How many nodes, predictions and memories need this node.
  int uses(int id) const { return uses_[id]; }
  /// In the order of the outputs.
  const std::vector<Prediction>& predictions() const { return predictions_; }
  const std::vector<Memory>& memories() const { return memories_; }
  /// Where a delayed node starts in the memory that its `link` names.
  int64_t offset_of(const Node& delayed) const;
  /// The tensor that a parameter node is some rows of.
  const Parameter& tensor_of(const Node& parameter) const;

 private:
  void add_predictions(const Ensemble& ensemble, Part part, Graph& graph);
  void find_memories(const std::vector<int>& states);
  void count_uses();

  const Network& network_;
  std::vector<Node> nodes_;
  std::vector<Prediction> predictions_;
  std::vector<Memory> memories_;
  std::vector<int> uses_;
};

/// For what a new activation or cell may bring, and a format lacks.
[[noreturn]] void refuse_node(const Node& node, std::string_view format);

}  // namespace nnrun::exporting
