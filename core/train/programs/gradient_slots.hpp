#pragma once

#include "train/programs/example.hpp"

namespace nnrun {

/// Where the gradients and losses of a batch's long sequences wait for its step. A slot is laid out
/// as the weights are, with the loss behind them.
class GradientSlots {
 public:
  GradientSlots(NamedProgram& program, const Plan& plan);

  /// Into the slot that this loop is at.
  void store(const Trained& trained, Axis slot) const;
  /// Gives `trained` what that slot holds, unless the i32 `slot` is -1.
  void replace(Trained& trained, const Operand& slot) const;

 private:
  NamedProgram& program_;
  Type type_;
  int64_t count_, loss_offset_, size_;
  Operand first_;
};

}  // namespace nnrun
