#pragma once

#include <optional>

#include "data/memory_table.hpp"
#include "io/readers/archive.hpp"

namespace nnrun {

/// An archive's vectors of one length, or the variables of a table in it, as columns: those of the
/// struct or table `sheet`, or else those that lie beside the `wanted` ones. Nothing where it has
/// no `sheet` and no such name, so that it can only be read as arrays.
std::optional<MemoryTable> table_of(const Archive& archive, const std::string& sheet,
                                    const WantedColumns& wanted, Diagnostics& diagnostics);

}  // namespace nnrun
