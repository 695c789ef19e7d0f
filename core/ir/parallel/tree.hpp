#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace nnrun {

/// Consecutive blocks of a sum that are a whole subtree of it.
struct Subtree {
  int64_t first = 0;
  int64_t count = 0;

  bool operator==(const Subtree&) const = default;
};

/// Deals a sum's blocks out to devices, in order, and as whole subtrees. No device has more blocks
/// than it must. Those beyond the number of blocks get no entry.
std::vector<std::vector<Subtree>> deal_subtrees(int64_t blocks, int64_t devices);

/// The two subtrees that are added last, in one of two or more blocks.
std::pair<Subtree, Subtree> halves_of(Subtree whole);

}  // namespace nnrun
