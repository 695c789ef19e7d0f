#pragma once

#include <map>

#include "gpu/ir/code.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// Where the buffers of a work-group's own plan lie in shared memory.
struct SharedLayout {
  std::map<int, int64_t> offsets;  ///< In bytes, by buffer
  int64_t bytes = 0;
};

/// `bytes`, up to where the next buffer may start.
inline int64_t padded_for_shared(int64_t bytes) { return sdk::divide_up(bytes, 128) * 128; }

/// Buffers that are never alive at once take the same place.
SharedLayout lay_out_shared(const sdk::Plan& plan, const std::vector<bool>& is_shared);
Code bind_shared(const SharedLayout& layout, const sdk::Plan& plan);

}  // namespace nnrun::gpu
