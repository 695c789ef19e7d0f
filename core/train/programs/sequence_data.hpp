#pragma once

#include <vector>

#include "nn/convolved_sequence.hpp"
#include "train/programs/example.hpp"

namespace nnrun {

/// Gathers a sequence into buffers of its own, with the steps along m, and hands later graphs views
/// of them. So the time loops have no gather and no index arithmetic.
class SequenceData {
 public:
  /// Without a plan there is no loss. With `first_step`, an i32, the example's steps are a
  /// segment of its sequence that starts there.
  SequenceData(NamedProgram& program, const NetworkOnRows& model, const Plan* plan,
               const Example& example, const Operand& first_step = {});

  /// Those of the time loop: fewer than the sequence's, where convolutions shorten it.
  int64_t steps() const { return steps_; }
  /// The output of a network's convolutions along the steps, in a graph of its own.
  Value convolved(Graph& graph, const std::optional<Dropout>& dropout = std::nullopt) const;
  Value first_row(Graph& graph) const { return graph.view(rows_.first.along(Axis::m, 0)); }

  /// Without dropout.
  Feed feed(Graph& step) const;
  /// Each step's row in the data.
  Value row(Graph& graph) const { return rows_.in(graph); }
  /// At each step, or with one prediction those of the last.
  RowTargets targets(Graph& graph) const;
  /// Whether a step's loss counts, or with one prediction the sequence's.
  Value counts(Graph& graph) const;

  /// With one prediction: whether it takes in a step's outputs, and of how many it is the mean.
  Value is_read(Graph& graph) const { return is_read_.in(graph); }
  Value read_count(Graph& graph) const { return read_count_.in(graph); }

 private:
  struct Stored {
    Operand first;
    int64_t width = 1;

    bool is_set() const { return first.buffer != NNRUN_UNUSED; }
    Value in(Graph& graph) const { return graph.view(first, width); }
    /// Starting this many steps later.
    Stored from(int64_t step) const { return {first.at(step * step_stride(first)), width}; }
  };
  using Wishes = std::vector<std::pair<Stored*, Value>>;

  void gather_inputs(const Operand& first_step);
  Stored last_position();
  void wish_masks(Graph& graph, Wishes& wishes);
  void wish_targets(Graph& graph, const Plan* plan, Wishes& wishes);
  void write(const Wishes& wishes, int64_t steps);

  NamedProgram& program_;
  const NetworkOnRows& model_;
  const Example& example_;
  int64_t input_steps_, steps_;
  int64_t steps_before_ = 0;  ///< How far taps reach back
  Stored step_, rows_, last_step_, last_row_, is_live_, is_scored_, is_read_, read_count_, weight_;
  Stored last_input_step_;
  std::vector<Stored> inputs_, targets_, chosen_;
};

}  // namespace nnrun
