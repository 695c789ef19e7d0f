#include "sdk/access.hpp"

namespace nnrun::sdk {

Scope Scope::inside(const Node& loop) const {
  Scope inner = *this;
  inner.extents[loop.axis()] = loop.count;
  inner.loops[loop.axis()] = loop.index + 1;
  return inner;
}

void collect_accesses(const Node& node, const Scope& scope, std::vector<Access>& accesses) {
  if (node.is_loop()) {
    for (const Node& child : node.children) collect_accesses(child, scope.inside(node), accesses);
    return;
  }
  Scope own = scope;
  own.extents[NNRUN_AXIS_M] = node.m;
  own.extents[NNRUN_AXIS_N] = node.n;
  own.extents[NNRUN_AXIS_K] = node.folds.empty() ? node.k : node.folds.front().period;
  for (int input = 0; input < 3; ++input) {
    if (node.in[input].buffer < 0) continue;
    accesses.push_back({node.in[input], own, false, node.is_term(input)});
    if (node.folds.empty() || !node.is_term(input)) continue;
    const int64_t period = node.folds.front().period;
    for (int64_t first = period; first < node.k; first += period)
      accesses.push_back({node.from_term(input, first), own, false, true});
  }
  accesses.push_back({node.out, own, true, false});
}

bool may_overlap(const Access& a, const Access& b, int shared_axes) {
  if (a.operand.buffer != b.operand.buffer) return false;
  // The least and the greatest that a's element number minus b's can be.
  int64_t low = a.operand.offset - b.operand.offset;
  int64_t high = low;
  const auto widen = [&](int64_t stride, int64_t extent) {
    (stride < 0 ? low : high) += stride * (extent - 1);
  };
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
    const int loop = a.scope.loops[axis];
    if (axis < shared_axes && loop != 0 && loop == b.scope.loops[axis]) {
      widen(a.operand.stride[axis] - b.operand.stride[axis], a.scope.extents[axis]);
    } else {
      widen(a.operand.stride[axis], a.scope.extents[axis]);
      widen(-b.operand.stride[axis], b.scope.extents[axis]);
    }
  }
  return low <= 0 && high >= 0;
}

}  // namespace nnrun::sdk
