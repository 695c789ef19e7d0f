#pragma once

#include <cstdint>

#include "data/dataset.hpp"

// A meter reads the sum of its loads, and those start when they like. So moving one load in time,
// in its own column and in the meter's, gives another record that the house could have left.
namespace nnrun {

/// For each target, whether it is such a load: the only input steps up and down with it, by as
/// much.
std::vector<bool> loads_of_the_input(const Dataset& data);

/// The training sequences, and after them `copies` of each in which every load is rotated in time,
/// at random. It has no test rows, and the training rows have no `measured` values.
Dataset remixed(const Dataset& whole, std::size_t copies, std::uint64_t seed);

}  // namespace nnrun
