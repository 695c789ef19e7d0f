#pragma once

#include "graph/graph.hpp"

namespace nnrun::activations {

/// The log link of a positive target. Held within e^±30, its logarithm and its inverse are finite.
inline Value exponential(Value x) { return exp(at_most(at_least(x, -30), 30)); }

}  // namespace nnrun::activations
