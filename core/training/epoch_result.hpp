#pragma once

#include <cstdint>

#include "training/workspace.hpp"

// All that the host learns of an epoch, in one small read.
namespace nnrun {

struct EpochResult {
  double loss = 0;
  uint64_t digest = 0;  ///< Of the weights
};

/// Ends a program: packs `loss` and a digest of the `count` weights into a bound buffer.
void write_epoch_result(NamedProgram& program, const Operand& loss, const Operand& weights,
                        int64_t count);

/// Waits for the device.
EpochResult read_epoch_result(const Workspace& workspace, Type type);

}  // namespace nnrun
