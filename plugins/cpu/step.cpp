#include "cpu/step.hpp"

namespace nnrun::cpu {

View View::rows_along(int axis) const {
  View view = *this;
  view.tile.row = view.take(axis);
  return view;
}

Address::Address(const View& view) : origin_(view.origin) {
  size_t count = 0;
  for (int axis = 0; axis <= arena_axis; ++axis) {
    const uint64_t bytes = axis == arena_axis
                               ? uint64_t{view.in_arena}
                               : static_cast<uint64_t>(view.stride[axis]) * view.element_bytes;
    if (bytes == 0) continue;
    (count < first_.size() ? first_[count++] : others_.emplace_back()) = {bytes, axis};
  }
}

}  // namespace nnrun::cpu
