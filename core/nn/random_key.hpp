#pragma once

#include <cstddef>
#include <cstdint>

#include "nnrun/math.h"

namespace nnrun {

/// The uses of a job's seed. Their numbers are part of the arithmetic version.
enum class RandomUse { initial_weights = 1, shuffle = 2, dropout = 3 };

/// The key of one stream of random numbers; `part` numbers a tensor or a layer.
inline int32_t random_key(uint64_t seed, RandomUse use, int64_t epoch, size_t part = 0) {
  const int32_t of_use = nnrun_random(static_cast<int32_t>(use), static_cast<int32_t>(seed),
                                      static_cast<int32_t>(seed >> 32));
  return nnrun_random(of_use, static_cast<int32_t>(epoch), static_cast<int32_t>(part));
}

}  // namespace nnrun
