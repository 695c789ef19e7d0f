#pragma once

#include <map>

#include "data/dataset.hpp"
#include "data/forecast/series.hpp"

namespace nnrun {

/// How large each series is in its training steps. Errors count against that, so that the small
/// ones are learned as well as the large.
class SeriesSizes {
 public:
  SeriesSizes(const SeriesSet& set, std::span<const Sequence> training,
              std::span<const TargetColumn> targets, std::span<const Limits> limits);

  /// Whether one scale can't suit them all.
  bool differ() const { return differ_; }
  /// Without an offset, which would round the small series away, and in units of those.
  void scale_about_zero(std::span<TargetColumn> targets) const;
  /// The weights of a split's windows, whose mean is about 1. A lone series gets none.
  void weigh(Split& split) const;

 private:
  /// By each series' first step, its variance as a share of all training rows'.
  std::map<size_t, double> variances_;
  double unit_ = 1;  ///< Their harmonic mean
  bool differ_ = false;
};

}  // namespace nnrun
