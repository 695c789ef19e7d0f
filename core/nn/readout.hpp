#pragma once

namespace nnrun {

/// Whether a sequence has a prediction for each step, or one: its last step's, or their mean.
enum class Readout { step, last, mean };

}  // namespace nnrun
