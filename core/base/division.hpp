#pragma once

#include <cstdint>

namespace nnrun {

inline int64_t divide_up(int64_t count, int64_t size) { return (count + size - 1) / size; }

/// The size of the fewest equal parts of `count` that are no larger than `limit`.
inline int64_t equal_share(int64_t count, int64_t limit) {
  return divide_up(count, divide_up(count, limit));
}

}  // namespace nnrun
