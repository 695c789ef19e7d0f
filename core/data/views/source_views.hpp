#pragma once

#include "data/schema.hpp"
#include "data/views/frame.hpp"

namespace nnrun {

/// Gives the tables that `read` opens as the job asks for them: a selection of rows, joined and
/// resampled. A table that has only some of `targets` gets empty columns for the others.
SourceReader with_views(SourceReader read, FrameRequest request, std::vector<std::string> targets);

/// What a stored model looks for.
FrameRequest request_of(const Schema& schema, DateOrder date_order);

/// The rows at the rate of a model that was trained on resampled ones. Null for other models, and
/// for rows without a time.
std::unique_ptr<RowReader> resampled_for(const Schema& schema, RowReader& rows,
                                         const Renames& renames, DateOrder date_order,
                                         Diagnostics& diagnostics);

}  // namespace nnrun
