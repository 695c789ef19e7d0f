#include "gpu/schedule/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "gpu/codegen/expressions.hpp"

namespace nnrun::gpu::cost {

Time time_of(int64_t work_groups, int resident, double busy, double latency, const Target& target) {
  const auto on_a_unit = static_cast<double>(sdk::divide_up(work_groups, target.compute_units));
  const double rounds = std::ceil(on_a_unit / std::max(resident, 2));
  return {busy + latency, std::hypot(on_a_unit * busy, rounds * latency)};
}

double lines_touched(const Operand& term, const sdk::Extents& extents) {
  double lines = 1;
  double points = warp;
  for (const int axis : moving_axes(extents)) {
    const double span = std::clamp(static_cast<double>(extents[axis]), 1.0, std::max(points, 1.0));
    const double bytes = std::abs(static_cast<double>(term.stride[axis])) *
                         static_cast<double>(nnrun_type_size(term.type));
    lines *= std::clamp(span * bytes / 128, 1.0, span);
    points /= span;
  }
  return lines;
}

bool suits_row_kernel(const Node& node, int64_t rows, bool in_loop, const Target& target) {
  if (node.m * node.n > int64_t{most_slots} * target.threads) return false;
  // Threads for an outer product, or for all steps at once, would idle through the rest of the row.
  if (!in_loop && node.m > 1 && node.m * node.n > 128) return false;
  if (!node.is_sum()) return true;
  // Each row reads all the weights for itself. That beats a launch while there are few of either,
  // and beats a launch for each step of a loop for far longer.
  const int64_t products = node.m * node.n * node.k;
  if (in_loop) return products <= 1 << 18;
  if (rows > 2048) return node.k <= 32 && node.n <= 32;
  return node.k <= 1024 && products <= (rows <= 1024 ? 1 << 14 : 1 << 12);
}

bool fills_device(int64_t members, const Target& target) {
  return members * 6 >= target.compute_units;
}

bool suits_member_step(const Node& node) { return node.m * node.n <= 1 << 15; }

int64_t most_overflow_bytes(int64_t members, const Target& target) {
  // A step that overflows is slow on one unit, so it only pays if most units have a member.
  return 2 * members < target.compute_units ? 0 : 256 << 10;
}

bool suits_library(double products) { return products >= 1 << 27; }

bool suits_staging(const Node& sum, int64_t bytes, const Target& target) {
  return sum.block >= 64 && bytes >= int64_t{64 << 10} * target.compute_units;
}

int points_of_thread(int64_t points, const Target& target) {
  return target.unrolls && points > int64_t{target.compute_units} * 8192 ? 4 : 1;
}

}  // namespace nnrun::gpu::cost
