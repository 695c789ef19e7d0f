#pragma once

#include <cstdint>
#include <vector>

#include "runtime/device.hpp"

// Data to time on. Zeros would draw less power, and so run at a higher clock.
namespace nnrun::bench {

/// Evenly spread between -1 and 1.
std::vector<float> noise(int64_t count, int32_t key);

Memory noisy_memory(const Device& device, Type type, int64_t count, int32_t key);

}  // namespace nnrun::bench
