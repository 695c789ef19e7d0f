#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "graph/lowering.hpp"
#include "nn/forward.hpp"
#include "train/programs/rows.hpp"

// What an iteration of a program's independent loop computes for its example: a row, or for a
// network that takes sequences a sequence.
namespace nnrun {

/// Which example a place of the loop takes.
struct Pick {
  Operand index;    ///< Among the fold's rows or sequences
  Operand is_real;  ///< 0 where it only pads a batch. Unused without a loss
};

struct Example : Pick {
  Operand weights;
  Operand is_open;  ///< With feedback, i32: `Spec::Method::feedback_period_in` this epoch
  Padding padding;
};

/// The one loop over examples: of a batch, of a chunk that is evaluated, or of a slab.
struct ExampleLoop {
  int64_t count = 0;
  Padding padding;
  const char* weights = array::weights;
  const char* is_open = array::is_open;

  void write(NamedProgram& program, const NetworkOnRows& model,
             const std::function<Pick(Axis)>& pick,
             const std::function<void(const Example&, Axis)>& write_example) const;
};

struct Trained;

struct TrainingExample : Example {
  Operand share;                   ///< 1 over the batch's sample weight
  BatchSums& sums;                 ///< They take the gradients
  std::optional<Dropout> dropout;  ///< Without its row
  std::function<void(Trained&)>
      amend;  ///< If set, it sees a sequence's gradients before the sums do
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
/// What the last of them gives to the sums.
Trained own_gradients(NamedProgram& program, const Plan& plan, const Example& sequence,
                      const Operand& share, const std::optional<Dropout>& dropout);

class SequenceData;

/// What a backward pass through a sequence differentiates: `seed` times the sum of `loss`.
struct SequenceObjective {
  /// Of a step's outputs, or of the sequence's one prediction.
  std::function<Value(std::span<const Value> outputs, const RowTargets& targets, Value counts)>
      loss;
  Operand seed;
  std::optional<Dropout> dropout;  ///< Without its row
};
/// One sequence's own gradients.
Trained sequence_gradients(NamedProgram& program, const Plan& plan, const Operand& weights,
                           const SequenceData& data, const SequenceObjective& objective);

/// These write the example's predictions to `predictions`, a row of outputs to a step, and with a
/// plan return its loss.
Operand evaluate_example(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                         const Example& example, const Operand& predictions);
Operand evaluate_row(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                     const Example& example, const Operand& predictions);
Operand evaluate_sequence(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
                          const Example& example, const Operand& predictions);

/// What the last two share: turns `outputs` into scaled targets or probabilities, and writes them.
Operand write_predictions(NamedProgram& program, const NetworkOnRows& model,
                          std::span<const Value> outputs, const std::optional<Value>& loss,
                          int64_t steps, const Operand& predictions);

/// For each of `Network::input_taps`. Taps that would leave the row's sequence repeat its nearest
/// row.
std::vector<Value> gather_taps(NamedProgram& program, const NetworkOnRows& model, Value row);
/// The same where the sequence is known; it is needed only with taps.
std::vector<Value> gather_taps(NamedProgram& program, const NetworkOnRows& model, Value row,
                               const std::optional<Extent>& extent);
Gradient gradient_of(const RowGradient& gradient, const TensorView& values);
std::optional<Dropout> dropout_of(std::optional<Dropout> dropout, Value row);

}  // namespace nnrun
