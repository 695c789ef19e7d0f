#include "run/devices/noise.hpp"

#include <algorithm>

#include "ir/reals.hpp"
#include "nnrun/math.h"

namespace nnrun::bench {

std::vector<float> noise(int64_t count, int32_t key) {
  std::vector<float> values(count);
  for (int32_t index = 0; index < count; ++index) {
    values[index] = static_cast<float>(nnrun_random(key, index, 0)) * 0x1p-31F;
  }
  return values;
}

Memory noisy_memory(const Device& device, Type type, int64_t count, int32_t key) {
  // A prime, so that the rows of a matrix differ.
  constexpr int64_t period = 1'000'003;
  const std::vector<float> values = noise(std::min(count, period), key);
  std::vector<std::byte> piece(values.size() * size_of(type));
  encode_reals(type, std::vector<double>(values.begin(), values.end()), piece.data());
  const Memory memory = device.allocate(count * size_of(type));
  for (uint64_t done = 0; done < memory.bytes(); done += piece.size()) {
    memory.write_bytes({piece.data(), std::min(piece.size(), memory.bytes() - done)}, done);
  }
  return memory;
}

}  // namespace nnrun::bench
