#pragma once

#include <vector>

#include "graph/graph.hpp"
#include "ir/program.hpp"

namespace nnrun {

/// The block length of a sum over features. It is part of the arithmetic version.
inline constexpr int64_t sum_block = 256;

/// How far a value moves from one step of a sequence to the next.
inline int64_t step_stride(const Operand& place) { return place.stride[NNRUN_AXIS_M]; }

/// Whether it takes an instruction.
bool is_computed(const Node& node);
/// The node itself, or the one that a custom node stands for.
int origin_of(const std::vector<Node>& nodes, int id);

/// Turns single nodes into instructions, and knows where each value's first element lies.
class NodeWriter {
 public:
  /// Views and parameters start with their places. The graph no longer grows.
  NodeWriter(Program& program, const Graph& graph);

  const Operand& place(int id) const { return places_[origin_of(nodes_, id)]; }
  void set_place(int id, const Operand& place) { places_[id] = place; }
  /// The value with its features along `axis`.
  Operand operand(int id, Axis axis = Axis::n) const;

  /// Computes a node into `place`, for `steps` steps along m. An operation takes one step.
  void write(int id, const Operand& place, int64_t steps = 1);
  void copy(int id, const Operand& to);

 private:
  void write_gather(const Node& node, const Operand& out, int64_t steps);
  /// Copies each run of numbers in the gathered rows, and spreads each rank.
  void write_one_hot(const Node& node, int64_t rows, Operand stored, Operand out);
  void write_operation(const Node& node, const Operand& out);
  void write_matmul(const Node& node, const Operand& out, int64_t steps);

  Program& program_;
  const std::vector<Node>& nodes_;
  std::vector<Operand> places_;
};

}  // namespace nnrun
