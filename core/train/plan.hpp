#pragma once

#include <algorithm>
#include <memory>

#include "data/dataset.hpp"
#include "job/job.hpp"
#include "nn/loss.hpp"
#include "nn/network.hpp"
#include "optim/optimizer.hpp"

namespace nnrun {

struct Optimizer;

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// The size of the fewest equal parts of `count` that are no larger than `limit`.
inline int64_t equal_share(int64_t count, int64_t limit) {
  return divide_up(count, divide_up(count, limit));
}

/// A job with its data read and every default chosen. It doesn't depend on a device.
struct Plan {
  Job job;
  Dataset data;
  Network network;
  const Loss* loss;
  const Optimizer* optimizer;
  std::shared_ptr<UpdateRule> rule;    ///< Null unless the optimizer steps through batches
  std::vector<std::string> automatic;  ///< What each name that was "auto" stands for

  Type type() const { return *job.precision == Precision::f32 ? Type::f32 : Type::f64; }
  bool is_fast() const { return *job.math == MathMode::fast; }
  /// What batches are made of: training rows, or for a network that takes sequences their windows.
  int64_t examples() const {
    return network.takes_sequences() ? std::ssize(data.windows)
                                     : static_cast<int64_t>(data.train.rows);
  }
  int64_t batch() const;
  int64_t steps() const { return divide_up(examples(), batch()); }
  /// The block length of a sum over this many examples. It is part of the arithmetic version.
  int64_t block_for(int64_t count) const {
    return std::max<int64_t>(network.takes_sequences() ? 1 : 32,
                             divide_up(count, *job.train.shards));
  }
  bool validates() const { return data.validation.rows > 0; }
  /// `epoch` counts from 0.
  bool is_open_in(int64_t epoch) const {
    return *job.train.feedback_mode == FeedbackMode::open || epoch < *job.train.open_epochs;
  }
};

/// Throws InputError, at the key's line, for a job that can't be run as it is written.
Plan make_plan(Job job);

/// The flat array that a run with this seed starts from.
std::vector<double> first_weights(const Plan& plan, uint64_t seed);

}  // namespace nnrun
