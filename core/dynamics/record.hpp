#pragma once

#include <span>
#include <vector>

#include "dynamics/linear_algebra.hpp"

namespace nnrun::dynamics {

/// What was measured of a system, scaled to about 1 and without holes.
struct Record {
  size_t inputs = 0, outputs = 0;
  std::vector<Dense> sequences;  ///< A row for each step: the inputs, and then the outputs

  size_t width() const { return inputs + outputs; }
  size_t longest() const;
};

/// A step of one of a record's sequences.
struct Moment {
  size_t sequence, step;
};

/// At most `most`, evenly spaced, of the steps that have `before` steps before them and `after`
/// from them on.
std::vector<Moment> moments_of(const Record& record, size_t before, size_t after, size_t most);

/// A record's means over blocks of successive steps, which is how its rate is lowered.
class BlockMeans {
 public:
  BlockMeans(const Record& record, size_t block);

  /// Of each column, over the block that starts `blocks` whole ones after the moment.
  std::span<const double> at(Moment moment, ptrdiff_t blocks) const {
    return means_[moment.sequence].row(moment.step + blocks * block_);
  }

 private:
  size_t block_;
  std::vector<Dense> means_;
};

/// About how many steps the outputs take to move by their standard deviation: a power of two, near
/// 1 / ω for a sine.
size_t time_scale(const Record& record);

/// For each input, the steps before it has any effect on the outputs, less one. It errs on the low
/// side.
std::vector<size_t> dead_times(const Record& record, size_t time_scale);

}  // namespace nnrun::dynamics
