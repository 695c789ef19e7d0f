#pragma once

#include "nn/activations/relu.hpp"

namespace nnrun::activations {

inline Value gaussian(Value x) { return exp(-(x * x)); }
inline Value triangular(Value x) { return relu(1 - abs(x)); }

}  // namespace nnrun::activations
