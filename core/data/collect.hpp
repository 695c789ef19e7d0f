#pragma once

#include "data/diagnostics.hpp"
#include "data/settings.hpp"
#include "data/step_reader.hpp"
#include "data/table.hpp"

namespace nnrun {

using RoleChooser = std::function<Roles(const RowReader& first, const Renames&)>;

/// Reads the training, validation and test sources. No row is left out yet.
Table collect_rows(const SourceReader& read, const ReadOptions& options, const RoleChooser& choose,
                   Diagnostics& diagnostics);

/// Takes the `PlainRows` behind the reader's current row, as far as they go.
void add_plain_rows(RowReader& reader, RawColumns& inputs, RawColumns& targets, StepReader& steps,
                    RowPlaces& places);

}  // namespace nnrun
