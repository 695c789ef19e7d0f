#include "cpu/schedule/tiling.hpp"

namespace nnrun::cpu {

Tiling::Tiling(const sdk::Extents& space, const sdk::Extents& tile) {
  // Inner axes count fastest, so that successive tiles tend to be neighbours in memory.
  const auto cut = [&](int axis) {
    if (space[axis] == 1) return;
    cuts_.push_back({axis, tile[axis], sdk::divide_up(space[axis], tile[axis])});
    count_ *= cuts_.back().pieces;
  };
  cut(NNRUN_AXIS_N);
  cut(NNRUN_AXIS_M);
  for (int axis = NNRUN_AXIS_COUNT - 1; axis >= NNRUN_AXIS_LOOP; --axis) cut(axis);
}

}  // namespace nnrun::cpu
