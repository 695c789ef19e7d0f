#pragma once

#include <span>
#include <string>
#include <vector>

namespace nnrun {

/// Where a full-batch method ends by itself.
struct Goals {
  double loss = 0, gradient_norm = 0;

  /// The key that ends training at this mean loss and norm of its gradient; else empty.
  std::string reached(double mean_loss, double norm) const {
    return mean_loss <= loss ? "goal" : norm <= gradient_norm ? "min_gradient" : "";
  }

  bool operator==(const Goals&) const = default;
};

/// The host's decisions for one member of a full-batch method. In an iteration the device tries
/// steps until the search is over, and then accepts. The host writes a few `controls` before each
/// run, and reads a few `readings` after it.
class StepSearch {
 public:
  /// The age of an iteration that only measures the weights as they are.
  static constexpr int64_t measuring = -1;

  virtual ~StepSearch() = default;

  /// Takes the readings at the weights, from before the trials or after the last conclusion.
  virtual void measure(std::span<const double> readings) = 0;
  /// `age` counts the earlier iterations on these errors.
  virtual void begin(int64_t age) = 0;
  /// Once the search is over, they repeat its last trial, which gives the same bits again.
  virtual void write(std::span<double> controls) const = 0;
  /// Takes the readings of a trial.
  virtual void judge(std::span<const double> readings) = 0;
  virtual double mean_loss() const = 0;

  std::vector<double> scalars;  ///< What it keeps between iterations
  bool is_over = true;
  std::string stop;  ///< The key that ends training after this iteration, if any
};

}  // namespace nnrun
