#pragma once

#include "ir/named_program.hpp"
#include "train/plan.hpp"

// The mean loss over all training examples, at the weights in the array of that name. These stand
// outside all loops, and return the loss in a local real. Both give the same bits for it.
namespace nnrun {

Operand mean_loss(NamedProgram& program, const Plan& plan, const char* weights);

/// Writes the gradient to a flat array too, whose padding and fixed tensors it leaves alone.
/// `budget` is the working memory in bytes, or 0 for the usual.
Operand mean_loss_and_gradient(NamedProgram& program, const Plan& plan, const char* weights,
                               const Operand& gradient, int64_t budget = 0);

}  // namespace nnrun
