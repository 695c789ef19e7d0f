#pragma once

#include <cstdint>
#include <vector>

#include "data/table.hpp"

namespace nnrun {

/// For each row, the first scored row with the same inputs, targets and time; empty if no row is a
/// copy. Replicates aren't copies. Unless the job says, those are the equal rows of a table whose
/// few values repeat by chance, and a row that makes up over a fiftieth of it.
std::vector<std::uint32_t> find_originals(const Table& table, Presence replicates);

}  // namespace nnrun
