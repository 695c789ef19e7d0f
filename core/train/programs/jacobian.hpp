#pragma once

#include "train/programs/slabs.hpp"

// The Jacobian has a row for each target of each prediction, and a column for each weight. One more
// column holds the row's error, output minus target. A row is scaled by the square root of its
// sample weight, and is zero where it doesn't count.
namespace nnrun {

/// The columns follow the flat array, without its padding.
class JacobianColumns {
 public:
  explicit JacobianColumns(const Network& network) : network_(network) {}

  /// The column of the weight at this place of the flat array.
  int64_t of(int64_t offset) const;
  int64_t error() const { return network_.parameter_count(); }
  int64_t count() const { return error() + 1; }
  /// From row to row, in the normal matrix too.
  int64_t stride() const { return divide_up(count(), 16) * 16; }

 private:
  const Network& network_;
};

/// Within the loop over examples: writes the row of one `output`, an i32, to `rows`.
void write_row_jacobian(NamedProgram& program, const Plan& plan, const Example& example,
                        const Operand& output, const Operand& rows);
/// The same for all outputs of each prediction. Segments come one sequence at a time, and in order.
void write_sequence_jacobian(NamedProgram& program, const Plan& plan, const Example& example,
                             const Segment& segment, const Operand& rows);

/// Whether sensitivities can't be carried forward from step to step, since convolutions look ahead
/// or skip steps. Each row then takes a backward pass through the whole sequence.
inline bool needs_reverse_jacobian(const Network& network) {
  const StepGrid& steps = network.convolutions().steps;
  return steps.lookahead > 0 || !steps.has_every_step();
}
void write_reverse_jacobian(NamedProgram& program, const Plan& plan, const Example& example,
                            const Operand& rows);

/// The error of output number `chosen` alone.
Value error_of_one(const Network& network, std::span<const Value> outputs,
                   const RowTargets& targets, Value is_real, const Operand& chosen);
/// The last column of an output layer's rows, where `counts` isn't 0.
Value scaled_error(Value output, Value target, const std::optional<Value>& weight, Value counts);

}  // namespace nnrun
