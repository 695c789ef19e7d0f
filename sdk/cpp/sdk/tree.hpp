#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "nnrun/abi.h"

namespace nnrun::sdk {

using Operand = nnrun_operand;
/// How far each axis runs; 1 for one that isn't in use.
using Extents = std::array<int64_t, NNRUN_AXIS_COUNT>;

inline constexpr Extents unit_extents = [] {
  Extents extents{};
  extents.fill(1);
  return extents;
}();

/// After every `period` terms of a product, its a and b move on by `jumps`, beside their strides.
struct Fold {
  int64_t period = 1;
  std::array<int64_t, 2> jumps{};

  bool operator==(const Fold&) const = default;
};

/// An instruction, with its body if it is a loop.
struct Node : nnrun_instruction {
  int index = 0;     ///< Its place in the program.
  int depth = 0;     ///< The number of loops around it.
  std::string name;  ///< Stands in for `label`, which is the host's.
  std::vector<Node> children;
  /// Of a product that a backend has joined from several. Each period divides the next, and k.
  std::vector<Fold> folds;

  bool is_loop() const { return opcode == NNRUN_LOOP; }
  bool is_sum() const { return opcode == NNRUN_REDUCE || opcode == NNRUN_MATMUL; }
  /// Whether its results depend on each other.
  bool is_matrix() const { return opcode == NNRUN_CHOLESKY || opcode == NNRUN_SOLVE; }
  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  /// Of a loop.
  int axis() const { return NNRUN_AXIS_LOOP + depth; }
  /// Of a sum.
  int64_t blocks() const { return k <= block ? 1 : (k + block - 1) / block; }
  /// A sum's a or b, starting at a later term.
  Operand from_term(int input, int64_t term) const;
  /// Whether this input is read at several k: a sum's term, a gather's table, or a triangle.
  bool is_term(int input) const {
    if (opcode == NNRUN_SOLVE) return input == 0;
    return opcode == NNRUN_MATMUL
               ? input < 2
               : input == 0 && (opcode == NNRUN_REDUCE || opcode == NNRUN_GATHER);
  }
};

struct Buffer {
  uint32_t type = NNRUN_F32;
  bool is_local = false;
  int depth = 0;            ///< Of a local one: the number of loops from the top to its owner.
  int64_t own_count = 0;    ///< The elements of one iteration's copy.
  int64_t total_count = 0;  ///< The elements of all copies.

  uint64_t bytes() const { return total_count * nnrun_type_size(type); }
  /// `operand` as a view of one copy, for a plugin that keeps each iteration's apart by itself.
  Operand within_copy(Operand operand) const;
};

/// A program as a tree, in which iterations of independent loops can run in lockstep: a local
/// buffer has a copy for each, one after another, and its operands step from copy to copy.
/// Nodes that do nothing are gone, and strides along axes of extent 1 are 0.
struct Tree {
  std::vector<Buffer> buffers;
  std::vector<Node> nodes;
};

Tree parse(const nnrun_program& program);

/// Turns a sum across a loop into a plain sum along k, to stand after that loop.
Node lift_out_of_loop(Node sum);

/// Calls `visit` on each node that isn't a loop, at any depth.
template <typename Visit>
void for_each_leaf(const std::vector<Node>& nodes, const Visit& visit) {
  for (const Node& node : nodes) {
    node.is_loop() ? for_each_leaf(node.children, visit) : static_cast<void>(visit(node));
  }
}

/// Whether two operands name the same element at every point.
bool same_view(const Operand& a, const Operand& b);

/// The number of points.
int64_t volume(const Extents& extents);

inline int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace nnrun::sdk
