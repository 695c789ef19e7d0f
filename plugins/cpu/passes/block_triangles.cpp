#include "cpu/passes/passes.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/passes/rewriting.hpp"
#include "cpu/schedule/tiling.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

constexpr int64_t largest_whole_triangle = 48;

Operand with_axes_swapped(Operand view, int first, int second) {
  std::swap(view.stride[first], view.stride[second]);
  return view;
}

Operand transposed(const Operand& matrix) {
  return with_axes_swapped(matrix, NNRUN_AXIS_M, NNRUN_AXIS_N);
}

/// Writes the nodes that stand for one. All views here are matrices over (m, n), and all the work
/// is in place, in the result.
class Halver {
 public:
  Halver(const Node& node, const sdk::Extents& lockstep, std::vector<sdk::Buffer>& buffers,
         std::vector<Node>& nodes)
      : node_(node), lockstep_(lockstep), buffers_(buffers), nodes_(nodes) {}

  void write() {
    const bool solves = node_.opcode == NNRUN_SOLVE;
    add(NNRUN_MAP, node_.m, node_.n, node_.out, node_.in[solves ? 1 : 0]).flags =
        solves ? 0 : uint32_t{NNRUN_LOWER};
    if (!solves) return factor(node_.out, node_.m);
    solve(with_axes_swapped(node_.in[0], NNRUN_AXIS_N, NNRUN_AXIS_K), node_.out, node_.m, node_.n);
  }

 private:
  /// In whole microtiles and vectors.
  static int64_t first_half(int64_t size) {
    return round_up(size / 2, size > 2 * largest_whole_triangle ? largest_whole_triangle : 16);
  }

  Node& add(uint32_t opcode, int64_t m, int64_t n, const Operand& out, const Operand& a,
            const Operand& b = {.buffer = NNRUN_UNUSED}) {
    Node& node = nodes_.emplace_back(node_);
    node.opcode = opcode;
    node.function = NNRUN_COPY;
    node.m = m;
    node.n = n;
    node.k = node.block = 1;
    node.out = out;
    node.in[0] = a;
    node.in[1] = b;
    return node;
  }

  Operand negated(const Operand& matrix, int64_t m, int64_t n) {
    Operand copy = add_local(node_, m * n, lockstep_, buffers_);
    const bool by_rows =
        std::abs(matrix.stride[NNRUN_AXIS_N]) <= std::abs(matrix.stride[NNRUN_AXIS_M]);
    copy.stride[NNRUN_AXIS_M] = by_rows ? n : 1;
    copy.stride[NNRUN_AXIS_N] = n == 1 ? 0 : (by_rows ? 1 : m);
    add(NNRUN_MAP, m, n, copy, matrix).function = NNRUN_NEGATE;
    return copy;
  }

  /// rest -= a b, term by term. Either factor may carry the sign, so the smaller one does.
  Node& subtract(Operand rest, int64_t m, int64_t n, int64_t k, Operand a, Operand b) {
    // Results may come in any order, so a back substitution needn't turn its vectors round.
    if (node_.opcode == NNRUN_SOLVE && a.stride[NNRUN_AXIS_M] < 0) {
      for (Operand* view : {&rest, &a}) {
        *view = from_point(*view, m - 1, 0);
        view->stride[NNRUN_AXIS_M] *= -1;
      }
    }
    m <= n ? a = negated(a, m, k) : b = negated(b, k, n);
    Node& product = add(NNRUN_MATMUL, m, n, rest, with_axes_swapped(a, NNRUN_AXIS_N, NNRUN_AXIS_K),
                        with_axes_swapped(b, NNRUN_AXIS_M, NNRUN_AXIS_K));
    product.k = product.block = k;
    product.flags = NNRUN_CONTINUE;
    product.in[2] = rest;
    return product;
  }

  void solve(const Operand& triangle, const Operand& x, int64_t m, int64_t n) {
    if (m <= largest_whole_triangle) {
      add(NNRUN_SOLVE, m, n, x, with_axes_swapped(triangle, NNRUN_AXIS_N, NNRUN_AXIS_K), x).k = m;
      return;
    }
    const int64_t half = first_half(m);
    solve(triangle, x, half, n);
    subtract(from_point(x, half, 0), m - half, n, half, from_point(triangle, half, 0), x);
    solve(from_point(triangle, half, half), from_point(x, half, 0), m - half, n);
  }

  void factor(const Operand& matrix, int64_t size) {
    if (size <= largest_whole_triangle) {
      add(NNRUN_CHOLESKY, size, size, matrix, matrix);
      return;
    }
    const int64_t half = first_half(size);
    const int64_t rest = size - half;
    const Operand below = from_point(matrix, half, 0);
    const Operand corner = from_point(matrix, half, half);
    factor(matrix, half);
    solve(matrix, transposed(below), half, rest);
    subtract(corner, rest, rest, half, below, transposed(below)).flags |= NNRUN_LOWER;
    factor(corner, rest);
  }

  const Node& node_;
  const sdk::Extents& lockstep_;
  std::vector<sdk::Buffer>& buffers_;
  std::vector<Node>& nodes_;
};

}  // namespace

void block_triangles(Lowering& lowering) {
  rewrite_nodes(lowering, [&](const Node& node, const Surroundings& around) {
    std::vector<Node> nodes;
    if (node.is_matrix() && node.m > largest_whole_triangle)
      Halver(node, around.lockstep, lowering.tree.buffers, nodes).write();
    return nodes;
  });
}

}  // namespace nnrun::cpu
