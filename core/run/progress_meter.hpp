#pragma once

#include <optional>
#include <string>

#include "base/stopwatch.hpp"
#include "train/observer.hpp"

namespace nnrun {

struct ProgressLine {
  double share = 0;  ///< Of the work, from 0 to 1
  std::string text;  ///< "epoch 3/100  loss 0.25  12 s left"
};

/// Words a training's progress for a person.
class ProgressMeter {
 public:
  /// Cheap enough for every epoch: it gives the first, the last, and others `seconds` apart.
  std::optional<ProgressLine> line(const Progress& now, double seconds);

 private:
  std::string time_left(double share) const;

  /// What was done at the first sight. None again after a last epoch, since other members may
  /// follow.
  std::optional<double> first_share_;
  Stopwatch since_first_, since_shown_;
};

}  // namespace nnrun
