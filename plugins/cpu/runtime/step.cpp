#include "cpu/runtime/step.hpp"

namespace nnrun::cpu {

View View::rows_along(int axis) const {
  View view = *this;
  view.tile.row = view.take(axis);
  return view;
}

Address::Address(const View& view) : origin_(view.origin), in_arena_(view.in_arena) {
  for (int axis = 0; axis < arena_axis; ++axis) {
    const uint64_t bytes = static_cast<uint64_t>(view.stride[axis]) * view.element_bytes;
    if (bytes != 0) terms_.push_back({bytes, axis});
  }
}

}  // namespace nnrun::cpu
