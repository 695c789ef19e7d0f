#pragma once

#include <span>
#include <vector>

#include "graph/reverse.hpp"
#include "program/program.hpp"

namespace nnrun {

/// The block length of every sum but those across rows. It is part of the arithmetic version.
inline constexpr int64_t sum_block = 256;
/// A sum of more weights than this into one number has two levels, so that it runs in parallel.
inline constexpr int64_t longest_flat_sum = 16384;

/// A contiguous row-major tensor of a program.
struct TensorView {
  Operand first;
  Shape shape;

  Operand elements() const { return first.along(Axis::m, shape.n).along(Axis::n); }
};

/// Writes a graph into the open loop over rows, one instruction and one local buffer to a value.
class Lowering {
 public:
  /// Writes only what `results` and `gradients` depend on.
  Lowering(Program& program, std::span<const Value> results,
           std::span<const RowGradient> gradients = {});

  /// Where a value that was written lies, with its features along `axis`.
  Operand operand(Value value, Axis axis = Axis::n) const { return operand(value.id(), axis); }
  /// Adds a gradient across the loop's rows, into a local buffer of its own.
  TensorView sum_across(const RowGradient& gradient, const Terms& rows) const;

 private:
  Operand operand(int id, Axis axis) const;
  Operand write(const Node& node);
  void write_map(const Node& node, const Operand& out);
  void write_matmul(const Node& node, const Operand& out);

  Program& program_;
  const std::vector<Node>& nodes_;
  std::vector<Operand> places_;
};

}  // namespace nnrun
