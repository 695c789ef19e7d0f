#pragma once

#include <span>
#include <vector>

#include "graph/node_writer.hpp"
#include "graph/reverse.hpp"
#include "ir/program.hpp"

namespace nnrun {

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
  /// Writes only what `results` and `gradients` depend on. A value that differs between the
  /// `steps` of a sequence is computed for all of them at once, along m.
  Lowering(Program& program, std::span<const Value> results,
           std::span<const RowGradient> gradients = {}, int64_t steps = 1);

  /// Where a value that was written lies, with its features along `axis`.
  Operand operand(Value value, Axis axis = Axis::n) const {
    return writer_.operand(value.id(), axis);
  }
  /// Adds a gradient across the loop's rows, into a local buffer of its own.
  TensorView sum_across(const RowGradient& gradient, const Terms& rows) const;

 private:
  void write(int id, const Node& node, int64_t steps);

  Program& program_;
  NodeWriter writer_;
};

}  // namespace nnrun
