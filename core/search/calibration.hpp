#pragma once

#include <vector>

#include "train/intervals.hpp"

namespace nnrun::search {

/// A row that the network which predicted it wasn't trained on. In the user's units.
struct HeldOut {
  double prediction, measured;

  auto operator<=>(const HeldOut&) const = default;
};

/// Split conformal prediction, with errors scaled by their usual size at each prediction. Their
/// order doesn't matter. Empty if the rows are too few, or an error is too large to compute with.
/// With `mixes_sizes`, the rows are of unlike series, and no scale is shared by large and small.
Calibration calibrate(std::vector<HeldOut> rows, bool mixes_sizes = false);

}  // namespace nnrun::search
