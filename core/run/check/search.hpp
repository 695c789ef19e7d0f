#pragma once

#include <optional>
#include <string>

#include "run/check/replay.hpp"

namespace nnrun::checking {

/// Where two devices part. What couldn't be found is left empty.
struct Finding {
  int64_t epoch = 0;  ///< These three count from 1
  int64_t step = 0;
  int64_t step_overall = 0;

  /// Where the host decides what a step runs: which of its runs, from 1, and of what program.
  int64_t run = 0;
  std::string program;
  std::optional<uint64_t> seed;  ///< Of the member, where several ran together

  struct Instruction {
    size_t index;
    std::string label, text;
  };
  /// The first whose result is seen to differ.
  std::optional<Instruction> instruction;
  /// Where watching every instruction hides the fault, it lies from this one to `instruction`.
  std::optional<Instruction> group_start;

  std::string place;  ///< Of the value: an element of the instruction or of an array, or a loss
  std::optional<Mismatch> values;
  std::string remark;
};

/// Finds the step of `epoch`, from 1, after which the two first hold different arrays, and then the
/// first value that differs. Nothing if they agree this time. Without batches, the epochs before it
/// are searched too, since the optimizer's state may part before the weights do.
std::optional<Finding> search(Replay& baseline, Replay& suspect, int64_t epoch);

/// For devices whose arrays agree: watches the last steps up to the end of `epoch` for a wrong
/// value that rounding swallowed.
std::optional<Finding> search_for_swallowed(Replay& baseline, Replay& suspect, int64_t epoch);

/// `search` for the first step alone.
std::optional<Finding> search_first_step(Replay& baseline, Replay& suspect);

/// Indented lines. The names are those of the two devices.
std::string finding_text(const Finding& finding, const std::string& baseline,
                         const std::string& suspect);

}  // namespace nnrun::checking
