#pragma once

#include "data/views/frame.hpp"

namespace nnrun {

/// Reads one of the files of a join. A column is named after the file where its own name won't do.
/// `earlier` holds the files before it, if there are any.
Frame read_frame_to_join(RowReader& reader, const Renames& renames, const Frame* earlier,
                         const FrameRequest& request, Diagnostics& diagnostics);

/// Gives each row of `frame` the columns of the reading in `other` that stands for its time: the
/// nearest within half a step, or else the last before, unless `other` has a gap there.
void join(Frame& frame, Frame other, Diagnostics& diagnostics);

}  // namespace nnrun
