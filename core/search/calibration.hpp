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
Calibration calibrate(std::vector<HeldOut> rows);

}  // namespace nnrun::search
