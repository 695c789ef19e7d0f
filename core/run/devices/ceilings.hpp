#pragma once

#include "runtime/device.hpp"

// The most that a backend gets out of a device, measured with programs in exact math.
namespace nnrun::bench {

/// In a product of large square matrices.
double most_flops(const Device& device, Type type);

/// In a smaller product, repeated for `budget` seconds.
double rough_flops(const Device& device, Type type, double budget);

/// Read and written each second, in the faster of a large copy and a large sum.
double most_bytes(const Device& device);

}  // namespace nnrun::bench
