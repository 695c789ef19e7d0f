#include "ir/parallel/tree.hpp"

#include <algorithm>
#include <bit>

namespace nnrun {
namespace {

/// Appends the largest subtrees of `whole` that lie in [first, end).
void cover(Subtree whole, int64_t first, int64_t end, std::vector<Subtree>& subtrees) {
  if (whole.first >= end || whole.first + whole.count <= first) return;
  if (whole.first >= first && whole.first + whole.count <= end) return subtrees.push_back(whole);
  const auto [left, right] = halves_of(whole);
  cover(left, first, end, subtrees);
  cover(right, first, end, subtrees);
}

}  // namespace

std::pair<Subtree, Subtree> halves_of(Subtree whole) {
  const auto left = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(whole.count - 1)));
  return {{whole.first, left}, {whole.first + left, whole.count - left}};
}

std::vector<std::vector<Subtree>> deal_subtrees(int64_t blocks, int64_t devices) {
  devices = std::min(devices, blocks);
  const int64_t most = (blocks + devices - 1) / devices;
  std::vector<std::vector<Subtree>> dealt;
  for (int64_t first = 0, waiting = devices; waiting > 0; --waiting) {
    const int64_t left = blocks - first;
    // Each subtree is a pass over rows of its own, and its sum is sent on its own: few are best.
    std::vector<Subtree> best;
    for (int64_t count = (left + waiting - 1) / waiting;
         count <= std::min(most, left - waiting + 1); ++count) {
      std::vector<Subtree> subtrees;
      cover({0, blocks}, first, first + count, subtrees);
      if (best.empty() || subtrees.size() < best.size()) best = subtrees;
    }
    first = best.back().first + best.back().count;
    dealt.push_back(best);
  }
  return dealt;
}

}  // namespace nnrun
