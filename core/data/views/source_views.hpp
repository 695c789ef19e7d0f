#pragma once

#include "data/views/frame.hpp"

namespace nnrun {

/// Gives the tables that `read` opens as the job asks for them: a selection of rows, joined and
/// resampled. A table that has only some of `targets` gets empty columns for the others.
SourceReader with_views(SourceReader read, FrameRequest request, std::vector<std::string> targets);

}  // namespace nnrun
