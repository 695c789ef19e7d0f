#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "graph/graph.hpp"

// Nodes that depend on their values' shapes. Each operator brings its instructions and its
// derivatives, so the passes over a graph need not know it.
namespace nnrun {

/// Where one node is to be written. The operands are first elements.
struct OperatorSite {
  Program& program;
  const Geometry& geometry;
  Operand out;
  std::array<Operand, 3> in;
};

/// A node's inputs and their derivatives by one weight, all in the graph of those.
struct Tangents {
  const Geometry& geometry;
  std::vector<Value> in;
  std::array<std::optional<Value>, 3> of;  ///< Absent where it is zero
};

struct Operator {
  /// What exports go by. They never meet a `derivative`.
  enum class Code {
    pad,
    broadcast,
    sum_channels,
    convolve,
    max_pool,
    take,
    concatenate,
    derivative
  };

  Code code;
  void (*write)(const OperatorSite& site);
  /// The derivative by input `place` of the node `y`, given that by `y`.
  Value (*vjp)(const Geometry& geometry, Value y, size_t place, Value delta) = nullptr;
  /// The result's tangent. Null where the operator is linear, and so is its own.
  Value (*jvp)(const Tangents& tangents) = nullptr;
};

Value add_operation(const Operator& op, const Geometry& geometry, Dims result,
                    const std::vector<Value>& inputs);

/// In row-major order.
std::vector<Size2d> taps_of(const Window& window);

/// Fills `to`, a contiguous value, with zeros.
void write_zeros(Program& program, const Operand& to, int64_t count);

/// Addresses what belongs to one row of a window's results, with its positions along m.
class WindowRow {
 public:
  /// Calls `write` in a loop over the rows, if there are several.
  static void for_each(const OperatorSite& site,
                       const std::function<void(const WindowRow&)>& write);

  /// The results of the row.
  Shape shape() const { return {geometry_.to.grid.width, geometry_.to.channels}; }
  /// In a value that is shaped as the results are, with its channels along `axis`.
  Operand results(const Operand& first, Axis axis = Axis::n) const;
  /// What one tap meets in a value that is shaped as the input is.
  Operand taps(const Operand& first, Size2d tap, Axis axis = Axis::n) const;
  /// In a value of any shape: the positions that lie `stride` apart, from `start` on.
  Operand in(const Operand& first, const Dims& dims, Size2d start, Size2d stride = {}) const;

 private:
  WindowRow(const Geometry& geometry, std::optional<Axis> row) : geometry_(geometry), row_(row) {}

  const Geometry& geometry_;
  std::optional<Axis> row_;
};

}  // namespace nnrun
