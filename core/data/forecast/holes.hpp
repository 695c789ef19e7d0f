#pragma once

#include <cstddef>
#include <span>

namespace nnrun {

/// Replaces each NaN by what the window's other values suggest: their trend and their `season`,
/// which is 1 for none, and what is left over at the hole's edges. All are 0 if none is measured.
void fill_holes(std::span<double> window, std::size_t season);

}  // namespace nnrun
