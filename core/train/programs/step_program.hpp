#pragma once

#include <string>

#include "data/query.hpp"
#include "ir/named_program.hpp"
#include "train/model.hpp"

namespace nnrun {

/// How far a network's taps reach.
Reach reach_of(const Network& network);
/// Whether it can take a sequence a few steps at a time. Convolutions that look ahead can't.
inline bool takes_steps(const Network& network) {
  return network.convolutions().steps.lookahead == 0;
}

/// One member's predictions for some rows, or for the next steps of one sequence, whose state it
/// carries from run to run. It reads `array::weights`, and `array::inputs` of `input_rows` rows.
struct StepProgram {
  /// i32, for each row, or for the first step: its place among the inputs, and the first and the
  /// last place that its taps may read.
  static constexpr const char* places = "step.places";
  /// With feedback, for each step: the scaled targets, or NaN for the network's own.
  static constexpr const char* measured = "step.measured";
  /// For each step, if it has a `clock_width`: the `read_count` of `step_predictions`, and for each
  /// convolution whether it has a position.
  static constexpr const char* clock = "step.clock";
  /// For a Jacobian: 1 for the output to differentiate, and else 0.
  static constexpr const char* seed = "step.seed";
  /// Zeros at the start of a sequence.
  static constexpr const char* state = "step.state";

  StepProgram(const Ensemble& ensemble, int64_t count, int64_t input_rows, bool differentiates);

  NamedProgram program{false};
  /// The array with `result_width` numbers for each row: the outputs, and then the derivatives by
  /// each of `Network::input_taps`.
  std::string results;
  int64_t result_width = 0, clock_width = 0, state_size = 0;
};

}  // namespace nnrun
