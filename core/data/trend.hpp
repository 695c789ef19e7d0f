#pragma once

#include "data/arrangement.hpp"

namespace nnrun {

/// Whether a target keeps leaving the range that it has had: in sequences that hold most training
/// rows, the mean of the last fifth lies outside all values of the first three fifths.
bool has_trend(const Table& table, const Arrangement& arrangement);

}  // namespace nnrun
