#pragma once

#include "data/views/frame.hpp"

namespace nnrun {

/// The frame's times in the unit of the rule's periods.
std::vector<double> times_for(const Resampling& rule, const Frame& frame);

/// That of evenly spaced rows, or else 0.
inline double regular_step(const Sampling& sampling) {
  return sampling.kind == Sampling::Kind::regular ? sampling.step : 0;
}

/// Leaves one row for each period in which a series has any, with the time at which it starts. The
/// frame is of one file.
void resample(Frame& frame, const FrameRequest& request, Diagnostics& diagnostics);

}  // namespace nnrun
