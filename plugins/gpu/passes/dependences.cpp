#include "gpu/passes/dependences.hpp"

#include <algorithm>

#include "sdk/access.hpp"

namespace nnrun::gpu {
namespace {

/// Whether `later` may name an element of `earlier` between `least` and `most` iterations on.
bool meets(sdk::Access earlier, sdk::Access later, int axis, int64_t least, int64_t most) {
  const int64_t* strides = earlier.operand.stride;
  if (least > most) return false;
  if (!std::equal(strides + NNRUN_AXIS_LOOP, strides + axis + 1,
                  later.operand.stride + NNRUN_AXIS_LOOP)) {
    return true;
  }
  // The distance between the two takes the place of the iteration.
  later.operand.offset += least * strides[axis];
  later.scope.extents[axis] = most - least + 1;
  return sdk::may_overlap(earlier, later, 0);
}

}  // namespace

Dependences::Dependences(const sdk::Node& loop, const std::vector<sdk::Buffer>& buffers)
    : direct_(loop.children.size(), std::vector<bool>(loop.children.size())),
      within_iteration_(direct_),
      reaches_(direct_) {
  std::vector<std::vector<std::pair<size_t, sdk::Access>>> of_buffer(buffers.size());
  for (size_t node = 0; node < loop.children.size(); ++node) {
    std::vector<sdk::Access> accesses;
    sdk::collect_accesses(loop.children[node], {}, accesses);
    for (const sdk::Access& it : accesses) of_buffer[it.operand.buffer].emplace_back(node, it);
  }
  for (size_t buffer = 0; buffer < buffers.size(); ++buffer) {
    const int64_t farthest = buffers[buffer].depth > loop.depth ? 0 : loop.count - 1;
    for (const auto& [earlier, a] : of_buffer[buffer]) {
      for (const auto& [later, b] : of_buffer[buffer]) {
        if (!a.writes && !b.writes) continue;
        const bool is_within = earlier < later && meets(a, b, loop.axis(), 0, 0);
        if (is_within) within_iteration_[earlier][later] = true;
        if (is_within || meets(a, b, loop.axis(), 1, farthest)) direct_[earlier][later] = true;
      }
    }
  }
  close();
}

void Dependences::close() {
  std::vector<std::vector<size_t>> successors(direct_.size());
  for (size_t node = 0; node < direct_.size(); ++node) {
    for (size_t next = 0; next < direct_.size(); ++next) {
      if (direct_[node][next]) successors[node].push_back(next);
    }
  }
  for (size_t root = 0; root < direct_.size(); ++root) {
    for (std::vector<size_t> open{root}; !open.empty();) {
      const size_t node = open.back();
      open.pop_back();
      for (const size_t next : successors[node]) {
        if (!reaches_[root][next]) open.push_back(next);
        reaches_[root][next] = true;
      }
    }
  }
}

}  // namespace nnrun::gpu
