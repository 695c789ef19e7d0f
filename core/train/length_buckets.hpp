#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "data/sequence.hpp"

// A loop's sequences are padded to one length. Where that would be most of the work, they are
// sorted into buckets, each with a program of its own. That changes no bit.
namespace nnrun {

/// The longest length in each bucket, ascending.
using LengthBuckets = std::vector<int64_t>;

inline size_t bucket_of(const LengthBuckets& buckets, const Sequence& sequence) {
  return std::ranges::lower_bound(buckets, static_cast<int64_t>(sequence.length)) - buckets.begin();
}

/// For sequences that may run in any order. There is at least one, and so one bucket.
LengthBuckets buckets_for_evaluation(std::span<const Sequence> sequences);

/// For sequences in random batches, of which `members` networks each draw their own. Those of the
/// first bucket run side by side, and each longer one alone.
LengthBuckets buckets_for_training(std::span<const Sequence> sequences, int64_t batch,
                                   int64_t members);

}  // namespace nnrun
