#pragma once

#include "train/named_program.hpp"
#include "train/plan.hpp"

// The mean loss over all training examples, at any flat array of weights. These stand outside all
// loops, and return the loss in a local real. Both give the same bits for it.
namespace nnrun {

Operand mean_loss(NamedProgram& program, const Plan& plan, const Operand& weights);

/// Writes the gradient to a flat array too, whose padding it leaves alone. `budget` is that of
/// `sum_over_examples`.
Operand mean_loss_and_gradient(NamedProgram& program, const Plan& plan, const Operand& weights,
                               const Operand& gradient, int64_t budget = 0);

}  // namespace nnrun
