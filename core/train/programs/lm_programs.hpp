#pragma once

#include "ir/named_program.hpp"
#include "train/plan.hpp"

// The three programs of a Levenberg-Marquardt iteration. A `DampingSearch` decides between them.
namespace nnrun::lm {

/// Forms the normal equations at the weights, and gives the first two readings. With
/// Bayesian regularization it gives the third as well.
NamedProgram linearizing_program(const Plan& plan, Share share);
/// Solves them for a step and tries it, which gives the other readings. It may run many times.
NamedProgram trial_program(const Plan& plan, Share share);
/// Takes the last step if it was accepted, and writes an EpochResult.
NamedProgram accepting_program(const Plan& plan, Share share);

}  // namespace nnrun::lm
