#pragma once

#include "train/predict.hpp"

namespace nnrun {

/// Throws InputError unless the model can give intervals of this level. Warns of a level that its
/// held-out rows were too few for.
void require_intervals(const Model& model, double level, bool one_step, Observer& observer);

/// To the piece's last predictions, which are this ensemble's, while its query is theirs.
void add_intervals(const Ensemble& ensemble, double level, Prediction& piece);

}  // namespace nnrun
