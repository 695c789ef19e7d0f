#include "train/full_batch/slabs.hpp"

#include <algorithm>
#include <utility>

#include "train/plan.hpp"

namespace nnrun {
namespace {

/// The one that holds the fewest results at once, and then pads the last group least. It is a power
/// of two or all blocks, so each group is a subtree.
int64_t best_radix(int64_t blocks) {
  int64_t best = blocks;
  std::pair<int64_t, int64_t> least{blocks, blocks};
  for (int64_t radix = 2; radix < blocks; radix *= 2) {
    const int64_t groups = divide_up(blocks, radix);
    if (const std::pair cost{radix + groups, radix * groups}; cost < least) {
      least = cost;
      best = radix;
    }
  }
  return best;
}

}  // namespace

Slabs cut_into_slabs(int64_t blocks, int64_t block, SumBytes bytes, int64_t budget) {
  const int64_t room = budget / std::max<int64_t>(bytes.example, 1);
  const bool results_fit = blocks == 1 || bytes.result <= budget / blocks;
  if (results_fit && blocks * block <= room) return {.is_single = true};

  Slabs slabs{.are_side_by_side = results_fit && blocks > 1 && blocks <= room};
  slabs.radix = results_fit ? blocks : best_radix(blocks);
  slabs.groups = divide_up(blocks, slabs.radix);
  slabs.count =
      divide_up(block, std::max<int64_t>(slabs.are_side_by_side ? room / blocks : room, 1));
  slabs.size = divide_up(block, slabs.count);
  return slabs;
}

}  // namespace nnrun
