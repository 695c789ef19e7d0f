#pragma once

#include "data/views/frame.hpp"

namespace nnrun {

/// Leaves one row for each period in which a series has any, with the time at which it starts. The
/// frame is of one file.
void resample(Frame& frame, const FrameRequest& request, Diagnostics& diagnostics);

}  // namespace nnrun
