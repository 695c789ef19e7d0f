#pragma once

#include "data/schema.hpp"
#include "data/views/frame.hpp"

namespace nnrun {

/// `resample` for rows that are still arriving. It gives a period once its series has a row in a
/// later one, or at the end. `rows`, the schema and `diagnostics` outlive it.
std::unique_ptr<RowReader> resample_live(RowReader& rows, const Renames& renames,
                                         std::vector<std::size_t> time_columns,
                                         const FrameRequest& request, const Schema& schema,
                                         Diagnostics& diagnostics);

}  // namespace nnrun
