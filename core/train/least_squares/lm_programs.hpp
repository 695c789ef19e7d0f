#pragma once

#include "train/plan.hpp"
#include "train/workspace.hpp"

// The three programs of a Levenberg-Marquardt iteration. The host decides between them, through two
// small arrays of reals. Sums of squares are weighted sums over all targets, not means.
namespace nnrun::lm {

/// What the host writes.
struct Control {
  static constexpr const char* name = "lm.control";
  enum Place {
    decay,     ///< The objective is the squared errors plus this times the squared weights
    damping,   ///< What joins the diagonal of J'J, the decay included
    accepted,  ///< Not 0 if the trial's weights become the network's
    count
  };
};

/// What the host reads.
struct Readings {
  static constexpr const char* name = "lm.readings";
  enum Place {
    squared_errors,
    squared_weights,
    inverse_trace,     ///< Of J'J with the decay on its diagonal; NaN if that can't be factored
    squared_gradient,  ///< Of half the objective
    trial_loss,        ///< The mean; not finite after a failed factorization
    trial_squared_weights,
    count
  };
};

/// Forms the normal equations at the weights, and gives the first two readings. With
/// `weighs_evidence` it gives the third as well.
NamedProgram linearizing_program(const Plan& plan, Share share, bool weighs_evidence);
/// Solves them for a step and tries it, which gives the other readings. It may run many times.
NamedProgram trial_program(const Plan& plan, Share share);
/// Takes the last step if it was accepted, and writes an EpochResult.
NamedProgram concluding_program(const Plan& plan, Share share);

}  // namespace nnrun::lm
