#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/lowering.hpp"
#include "nn/forward.hpp"
#include "train/rows.hpp"

// What an iteration of a program's independent loop computes for its example: a row, or for a
// network that takes sequences a sequence.
namespace nnrun {

/// The sequences of one loop, all padded to the longest.
struct Padding {
  int64_t steps = 1;
  bool is_needed = false;

  Padding() = default;
  explicit Padding(std::span<const Sequence> sequences);
};

struct Example {
  Operand index;    ///< Among the device's rows or sequences
  Operand is_real;  ///< 0 where it only pads a batch. Unused without a loss
  Operand is_open;  ///< With feedback, i32: whether it carries measured targets after the warm-up
  Padding padding;
};

struct TrainingExample : Example {
  Operand share;  ///< 1 over the batch's sample weight
  Operand dropout_keys;
  Terms batch;  ///< How sums run across the loop
};

/// A batch's gradient by some rows of one tensor.
struct Gradient {
  std::string name;
  int64_t offset;  ///< In the flat array
  TensorView values;
};

struct Trained {
  std::vector<Gradient> gradients;
  Operand loss;  ///< The example's own, for the caller to sum across the loop
};

/// Calls one of the next two, as the network takes rows or sequences.
Trained train_example(NamedProgram& program, const Plan& plan, const TrainingExample& example);
Trained train_row(NamedProgram& program, const Plan& plan, const TrainingExample& example);
Trained train_sequence(NamedProgram& program, const Plan& plan, const TrainingExample& example);

/// These write the example's answers to `answers`, a row of outputs to a step, and with a plan
/// return its loss.
Operand evaluate_example(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                         const Example& example, const Operand& answers);
Operand evaluate_row(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                     const Example& example, const Operand& answers);
Operand evaluate_sequence(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                          const Example& example, const Operand& answers);

/// What the last two share: turns `outputs` into scaled targets or probabilities, and writes them.
Operand write_answers(NamedProgram& program, const NetworkOnRows& model,
                      std::span<const Value> outputs, const std::optional<Value>& loss,
                      int64_t steps, const Operand& answers);

/// For each of `Network::input_taps`. Taps that would leave the row's sequence repeat its nearest
/// row.
std::vector<Value> gather_taps(NamedProgram& program, const NetworkOnRows& model, Value row);
Gradient gradient_of(const RowGradient& gradient, const TensorView& values);
std::optional<Dropout> dropout_of(const Plan& plan, const TrainingExample& example, Value row);

}  // namespace nnrun
