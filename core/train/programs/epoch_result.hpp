#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/workspace.hpp"
#include "train/programs/arrays.hpp"

// All that the host learns of an epoch, in one small read.
namespace nnrun {

struct EpochResult {
  double loss = 0;
  uint64_t digest = 0;  ///< Of the weights
  /// Set where the optimizer can go no further or needn't, to the key that says so, such as "goal".
  std::string stop;
};

/// Ends a program: packs `loss` and a digest of the `count` weights into a bound buffer.
void write_epoch_result(NamedProgram& program, const Operand& loss, const Operand& weights,
                        int64_t count);

/// One for each member. Waits for the device.
std::vector<EpochResult> read_epoch_results(const Workspace& workspace, Type type);

}  // namespace nnrun
