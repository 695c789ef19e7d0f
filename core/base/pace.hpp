#pragma once

#include <optional>
#include <vector>

namespace nnrun {

/// How fast a device runs a job.
struct Pace {
  double seconds_per_step = 0;
  double seconds_timed = 0;
  double seconds_warming_up = 0;  ///< What the first steps took beyond that pace
};

/// The times of a run's epochs.
class PaceLog {
 public:
  /// An epoch that also paid for the first touch of its memory, and so says nothing of the pace.
  void add_first(double seconds, double steps);
  void add(double seconds, double steps);

  /// None until `add` has had a step.
  std::optional<double> mean_seconds_per_step() const;
  /// Likewise. That of the median epoch: the mean would count a pause against the device, and the
  /// fastest epoch flatters cores that are shared.
  std::optional<Pace> usual() const;

 private:
  struct Total {
    double seconds = 0, steps = 0;
  };
  Total first_, later_;
  /// Of the epochs with the most steps. In the others, members of an ensemble had ended.
  std::vector<double> paces_;
  double most_steps_ = 0;
};

}  // namespace nnrun
