#pragma once

#include <map>
#include <vector>

#include "runtime/workspace.hpp"
#include "train/plan.hpp"

namespace nnrun {

/// Runs the epochs of a plan that `has_long_sequences`: it pauses before each step that has some,
/// and computes their gradients one by one.
class LongSequences {
 public:
  /// The plan and the workspace outlive it.
  LongSequences(const Plan& plan, Workspace& workspace);

  /// Shuffles on the host, which has to know where the long sequences fall.
  void begin_epoch(int64_t epoch);
  /// Steps [first, end) of the `epoch_program`.
  void run_steps(const Routine& epoch, int64_t first, int64_t end) const;

 private:
  /// Members fill their slots side by side, each with its longest sequence first.
  struct Pause {
    std::vector<size_t> buckets;  ///< By slot: the longest that any member needs
    std::vector<int32_t> picks;   ///< `array::long_picks`
  };

  const Plan& plan_;
  const Workspace& workspace_;
  std::vector<Routine> routines_;    ///< The `programs_for_long_sequences`
  std::map<int64_t, Pause> pauses_;  ///< By step
};

}  // namespace nnrun
