#include "cpu/schedule/row_layout.hpp"

#include <algorithm>

#include "cpu/passes/rewriting.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;

constexpr double elements_in_l1 = 8 << 10, elements_in_l2 = 128 << 10;
constexpr double cycles_to_transpose = 8;  ///< For each vector

double real(int64_t count) { return static_cast<double>(count); }

double cycles_in_lanes(const Node& node, const RowLoop& loop, int64_t rows, int64_t width) {
  double each = cycles_per_vector(node);
  if (node.opcode == NNRUN_MATMUL) {
    // Without shared weights, each multiplication waits for a load.
    const double weights = loop.weights_of(node);
    each *= weights == 0 ? 1.6 : (weights > elements_in_l1 ? 1.3 : 1);
  }
  if (largest_operand(node) * real(width) > elements_in_l2) each *= 1.5;
  // What outlasts the group is row-major anyway, and is transposed on its way out.
  const bool stays = loop.is_private != nullptr ? (*loop.is_private)[node.out.buffer]
                                                : loop.buffers[node.out.buffer].depth > loop.depth;
  if (!stays && node.m * node.n > 1) each += cycles_to_transpose;
  return real(node.m) * real(node.n) * real(sdk::divide_up(rows, width)) * each;
}

double cycles_row_major(const Node& node, int64_t rows, int64_t width) {
  const bool is_column = node.n == 1 && (!node.is_sum() || node.in[0].stride[NNRUN_AXIS_M] == 1);
  const double vectors = is_column ? real(sdk::divide_up(node.m, width))
                                   : real(node.m) * real(sdk::divide_up(node.n, width));
  // A load waits long for a masked store, so a partial vector costs more than a whole one.
  const double partial = node.n > 1 && node.n % width != 0 ? 0.6 * real(node.m) : 0;
  return (vectors + partial) * real(rows) * cycles_per_vector(node);
}

}  // namespace

double RowLoop::weights_of(const Node& node) const {
  if (node.opcode != NNRUN_MATMUL || node.has(NNRUN_ACROSS)) return 0;
  if (is_shared(node.in[1])) return real(node.n) * real(node.k);
  return is_shared(node.in[0]) ? real(node.m) * real(node.k) : 0;
}

RowLoop row_loop_of(const sdk::Group& group, const sdk::Plan& plan) {
  for (int axis = NNRUN_AXIS_COUNT - 1; axis >= NNRUN_AXIS_LOOP; --axis) {
    if (group.extents[axis] > 1)
      return {axis - NNRUN_AXIS_LOOP, group.extents[axis], plan.buffers, &plan.is_private};
  }
  return {group.nodes.front().depth - 1, 1, plan.buffers, &plan.is_private};
}

double largest_operand(const Node& node) {
  const double m = real(node.m), n = real(node.n), k = real(std::max<int64_t>(node.k, 1));
  if (!node.is_sum()) return m * n;
  return node.opcode == NNRUN_REDUCE ? m * n * k : std::max({m * n, m * k, n * k});
}

double cycles_of_rows(const std::vector<Node>& body, const RowLoop& loop, int64_t rows,
                      bool is_row_major, const Target& target) {
  constexpr double call = 8;
  double cycles = 0;
  for (const Node& node : body) {
    if (node.is_loop()) {
      cycles += real(node.count) * cycles_of_rows(node.children, loop, rows, is_row_major, target);
      continue;
    }
    const int64_t width = vector_lanes(target, node.out.type);
    cycles += call * real(sdk::divide_up(rows, width)) +
              (is_row_major || node.has(NNRUN_ACROSS) ? cycles_row_major(node, rows, width)
                                                      : cycles_in_lanes(node, loop, rows, width));
    // A sum across the rows wants its terms row-major.
    if (!is_row_major && node.has(NNRUN_ACROSS) && node.m == 1)
      cycles += cycles_to_transpose * real(node.n) * real(sdk::divide_up(rows, width));
  }
  return cycles;
}

bool prefers_row_major(const std::vector<Node>& body, const RowLoop& loop, int64_t threads,
                       const Target& target) {
  // Plain layers mix the two layouts, value by value.
  const auto is_plain = [](const Node& it) {
    return !it.is_loop() && (it.m == 1 || it.has(NNRUN_ACROSS));
  };
  if (std::ranges::all_of(body, is_plain)) return false;
  const int64_t rows = sdk::divide_up(loop.count, threads);
  return cycles_of_rows(body, loop, rows, true, target) <
         cycles_of_rows(body, loop, rows, false, target);
}

int64_t tile_in_lanes(const std::vector<Node>& body, const RowLoop& loop) {
  int64_t widest = 1;
  double weights = 0;
  sdk::for_each_leaf(body, [&](const Node& node) {
    const auto bytes = static_cast<int64_t>(nnrun_type_size(node.out.type));
    if (!node.has(NNRUN_ACROSS)) widest = std::max(widest, node.m * node.n * bytes);
    weights = std::max(weights, loop.weights_of(node));
  });
  // Each tile takes up the weights' gradients anew, which costs most when they have left the cache.
  if (weights > elements_in_l1 && std::ranges::any_of(body, is_across)) return 128;
  // Narrow values need more rows to repay a call, and a few of them still fit the L1 cache.
  return 32 * std::clamp<int64_t>(256 / widest, 1, 4);
}

int64_t row_major_tile(const std::vector<Node>& body, const RowLoop& loop) {
  // A product with a matrix for each row has rows enough of its own.
  double weights = 0, of_matrices = 0;
  sdk::for_each_leaf(body, [&](const Node& node) {
    (std::min(node.m, node.n) > 1 ? of_matrices : weights) +=
        loop.weights_of(node) * real(std::min(node.m, node.n));
  });
  if (of_matrices > 4 * weights) return 1;
  // Without histories, more rows make longer chains in the sums across them.
  if (std::ranges::none_of(body, &Node::is_loop) && of_matrices == 0) return 64;
  // Few rows keep their histories in cache, but each tile reads all weights at each step.
  return weights > elements_in_l2 ? 32 : (weights > elements_in_l2 / 4 ? 16 : 8);
}

}  // namespace nnrun::cpu
