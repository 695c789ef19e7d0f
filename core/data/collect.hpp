#pragma once

#include "data/diagnostics.hpp"
#include "data/settings.hpp"
#include "data/table.hpp"

namespace nnrun {

using RoleChooser = std::function<Roles(const RowReader& first, const Renames&)>;

/// Reads the training, validation and test sources. No row is left out yet.
Table collect_rows(const SourceReader& read, const ReadOptions& options, const RoleChooser& choose,
                   Diagnostics& diagnostics);

}  // namespace nnrun
