#pragma once

#include <optional>
#include <vector>

#include "graph/lowering.hpp"
#include "nn/forward.hpp"

namespace nnrun {

/// The output of a network's convolutions along `inputs`, which has a position for each step.
/// `last_step`, an i32, is given where the steps after it are padding: each layer is then 0 beyond
/// its own end, as the zeros around an unpadded sequence are.
Value convolve_sequence(const Network& network, const Operand& weights, Value inputs,
                        const std::optional<Value>& last_step = std::nullopt,
                        const std::optional<Dropout>& dropout = std::nullopt);

/// For each of `count` positions, as i32: whether a sequence that ends at `last_step` has it.
Value has_position(StepGrid grid, int64_t count, Value last_step);

/// Writes those convolutions for all steps at once, ahead of the time loop that the other layers
/// run in, and their backward pass behind it.
class ConvolvedSequence {
 public:
  /// Writes the forward pass. The graph of `output` outlives this.
  ConvolvedSequence(Program& program, Value output, bool trains);

  /// The output at one step. It is a parameter, so the step's backward pass has a gradient by it.
  Value features(Graph& step) const;

  struct OwnGradient {
    RowGradient of;
    TensorView values;
  };
  /// The sequence's own gradients, given the derivative by the features at all steps.
  std::vector<OwnGradient> write_backward(const Operand& deltas);

 private:
  Value output_;
  std::vector<RowGradient> gradients_;
  Lowering lowered_;
};

}  // namespace nnrun
