#include "gpu/layout.hpp"

#include <numeric>

namespace nnrun::gpu {

std::vector<int> moving_axes(const sdk::Extents& extents) {
  std::vector<int> axes{NNRUN_AXIS_N, NNRUN_AXIS_M};
  for (int axis = NNRUN_AXIS_COUNT - 1; axis >= NNRUN_AXIS_LOOP; --axis) axes.push_back(axis);
  std::erase_if(axes, [&](int axis) { return extents[axis] == 1; });
  return axes;
}

int aligned_run(const Operand& operand, int axis) {
  if (operand.type == NNRUN_I32 || operand.stride[axis] != 1) return 1;
  int64_t run = std::gcd(4, operand.offset);
  for (int other = 0; other < NNRUN_AXIS_COUNT; ++other) {
    if (other != axis) run = std::gcd(run, operand.stride[other]);
  }
  return static_cast<int>(run);
}

int aligned_run(const Node& sum, int input, int axis) {
  int64_t run = aligned_run(sum.in[input], axis);
  if (axis == NNRUN_AXIS_K) run = std::gcd(run, std::gcd(sum.k, sum.block));
  for (const sdk::Fold& fold : sum.folds) {
    if (fold.jumps.at(input) == 0) continue;
    run = std::gcd(run, std::gcd(fold.jumps.at(input), axis == NNRUN_AXIS_K ? fold.period : 0));
  }
  return static_cast<int>(run);
}

}  // namespace nnrun::gpu
