#pragma once

#include <map>
#include <span>
#include <vector>

#include "graph/lowering.hpp"
#include "graph/time_schedule.hpp"

namespace nnrun {

/// Where a stretch of a sequence leaves its last states for the next stretch.
struct Handover {
  Operand place;    ///< Room for the graph's `carried_values`; unused where sequences are whole
  Operand goes_on;  ///< A real, which is 0 in a sequence's first stretch
};

/// No fewer than the reals that a step reads of earlier ones.
int64_t carried_values(const Graph& graph);

/// Writes a step's graph into the open loop over sequences: a loop forward through time, a loop
/// back, and each gradient's sum over the steps. Operands have their steps along m.
class TimeLoops {
 public:
  /// Writes the forward loop. `derivatives` outlives this, and is null without a backward pass.
  TimeLoops(Program& program, int64_t steps, std::span<const Value> outputs,
            const StepDerivatives* derivatives = nullptr, const Handover& handover = {});

  /// The first element of an output at every step.
  const Operand& history(Value output) const { return lasting_.place(output.id()); }

  /// Writes the backward loop, given the loss's derivative by each output.
  void write_backward(std::span<const Operand> output_deltas);
  /// Adds a gradient over the steps, the last first, in one block: padding changes no bit of it.
  TensorView sum_over_steps(const RowGradient& gradient);

 private:
  using Carry = StepDerivatives::Carry;

  /// Row 0 of a buffer that has rows of zeros `before` and `after` its `rows`.
  Operand padded(const Node& node, int64_t before, int64_t rows, int64_t after);
  void add_histories(int first, int end);
  /// Copies the states' margins from the handover, or their last steps to it.
  void hand_over(const Handover& handover, bool is_leaving);
  void add_carry(const Carry& carry);
  void write_backward_step(Axis step);
  /// Whether the carry can be computed in the place that this step reads the last one from.
  bool may_overwrite(const Carry& carry) const;

  /// `place` with its steps along a loop's axis, or along k.
  Operand stepping(const Operand& place, Axis axis, bool is_backward) const;
  NodeWriter writer_in(Axis loop, bool is_backward) const;
  Operand place_in(const NodeWriter& loop, int id) const;

  Program& program_;
  int64_t steps_;
  const std::vector<Node>& nodes_;
  const StepDerivatives* derivatives_;
  std::vector<NodeSchedule> schedule_;
  NodeWriter lasting_;              ///< The places that outlast a step
  std::map<int, Operand> carried_;  ///< By delayed node, where the derivative by it is left
  std::map<std::pair<int, int>, TensorView> sums_;
};

}  // namespace nnrun
