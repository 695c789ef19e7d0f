#pragma once

#include <optional>

#include "optim/full_batch/evidence.hpp"
#include "optim/full_batch/step_search.hpp"

namespace nnrun::lm {

/// What the host writes.
struct Control {
  enum Place {
    decay,     ///< The objective is the squared errors plus this times the squared weights
    damping,   ///< What joins the diagonal of J'J, the decay included
    accepted,  ///< Not 0 if the trial's weights become the network's
    count
  };
};

/// What the host reads.
struct Readings {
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

struct DampingSettings {
  double mu = 0, decrease = 0, increase = 0, most = 0;

  bool operator==(const DampingSettings&) const = default;
};

/// Levenberg-Marquardt (Hagan and Menhaj, 1994): the search for a mu whose step lowers the
/// objective. Sums of squares are weighted sums over all targets, not means.
class DampingSearch : public StepSearch {
 public:
  enum Scalar { mu, loss, gamma, decay, noise, scalar_count };

  /// `sample_weight` is what the mean loss divides by. Bayesian regularization needs a `problem`.
  DampingSearch(DampingSettings settings, Goals goals, double sample_weight,
                std::optional<Problem> problem = {})
      : settings_(settings), goals_(goals), sample_weight_(sample_weight), problem_(problem) {
    scalars.resize(scalar_count);
  }

  void measure(std::span<const double> readings) override {
    readings_.assign(readings.begin(), readings.end());
  }
  void begin(int64_t age) override;
  void write(std::span<double> controls) const override;
  void judge(std::span<const double> readings) override;
  double mean_loss() const override { return scalars[loss]; }

 private:
  double objective(double mean_loss, double squared_weights) const {
    return mean_loss + scalars[decay] * squared_weights / sample_weight_;
  }
  void set_damping() { damping_ = scalars[decay] + scalars[mu] * scalars[noise]; }

  DampingSettings settings_;
  Goals goals_;
  double sample_weight_;
  std::optional<Problem> problem_;
  std::vector<double> readings_;
  double objective_ = 0, damping_ = 0;
  bool is_warming_up_ = false, is_accepted_ = false;
};

}  // namespace nnrun::lm
