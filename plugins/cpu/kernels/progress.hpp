#pragma once

#include <bit>
#include <cstdint>

namespace nnrun::cpu {

/// How far a sum has come.
struct Progress {
  uint64_t blocks = 0;  ///< The finished ones. Each set bit is a subtree that waits on the stack.
  int64_t terms = 0;    ///< Of the block under way.

  /// Of the stack, where the block under way has its chains.
  int level() const { return std::popcount(blocks); }

  /// The subtrees that those chains take in after `count` more terms.
  int merges_after(int64_t count, int64_t block, bool sum_ends) const {
    if (sum_ends) return level();
    return terms + count == block ? std::countr_one(blocks) : 0;
  }
};

inline Progress progress_at(int64_t term, int64_t block) {
  if (term < block) return {0, term};  // Spares most calls a division.
  return {static_cast<uint64_t>(term / block), term % block};
}

}  // namespace nnrun::cpu
