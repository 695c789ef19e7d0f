#pragma once

#include <span>
#include <string>

#include "train/least_squares/evidence.hpp"

namespace nnrun::lm {

/// One member's decisions in one iteration: the search for a mu whose step lowers the objective.
class DampingSearch {
 public:
  /// What a member keeps between iterations.
  enum Scalar { mu, loss, gamma, decay, noise, scalar_count };

  /// `sample_weight` is what the mean loss divides by. `problem` is null without Bayesian
  /// regularization.
  DampingSearch(const TrainSettings& train, double sample_weight, const Problem* problem,
                std::span<double> scalars)
      : train_(train), sample_weight_(sample_weight), problem_(problem), scalars_(scalars) {}

  /// Takes the `Readings` at the weights. `age` counts the earlier iterations on these errors.
  void begin(std::span<const double> readings, int64_t age);
  /// Takes those of a trial. Once it is over, its `Control` stays that of the last trial.
  void judge(std::span<const double> readings);
  void give_up() { is_over_ = true; }

  void write(std::span<double> control) const;
  bool is_over() const { return is_over_; }
  double mean_loss() const { return scalars_[loss]; }
  /// The key that ends training, if any.
  const std::string& stop() const { return stop_; }

 private:
  double objective(double mean_loss, double squared_weights) const {
    return mean_loss + scalars_[decay] * squared_weights / sample_weight_;
  }
  void set_damping() { damping_ = scalars_[decay] + scalars_[mu] * scalars_[noise]; }

  const TrainSettings& train_;
  double sample_weight_;
  const Problem* problem_;
  std::span<double> scalars_;
  double objective_ = 0, damping_ = 0;
  bool is_warming_up_ = false;
  bool is_over_ = false, is_accepted_ = false;
  std::string stop_;
};

}  // namespace nnrun::lm
