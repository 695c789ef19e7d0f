#pragma once

#include "train/model.hpp"

namespace nnrun {

/// The ensemble for a `schema` that has its columns, in their order, and perhaps more categories
/// and classes. It predicts as it did: a new category has zero weights, and a new class the mean of
/// the others', so it is never the likeliest.
Ensemble grown_to(const Ensemble& ensemble, const Schema& schema);

}  // namespace nnrun
