#pragma once

#include <span>
#include <vector>

#include "graph/node_writer.hpp"
#include "graph/reverse.hpp"
#include "ir/program.hpp"

namespace nnrun {

/// A sum of more weights than this into one number has two levels, so that it runs in parallel.
inline constexpr int64_t longest_flat_sum = 16384;

/// Hands out the places of the sums across a loop over rows, in the order in which they are
/// written.
class BatchSums {
 public:
  /// Without `places`, each sum gets a local buffer. If they `continue_chains`, they start from
  /// what the places hold.
  explicit BatchSums(const Terms& rows, std::vector<TensorView> places = {},
                     bool continue_chains = false)
      : rows_(rows), places_(std::move(places)), continue_chains_(continue_chains) {}

  /// Each adds the rows' values, or their outer products, into the next place, and returns it.
  TensorView add(Program& program, Shape shape, const Operand& values);
  TensorView add_products(Program& program, Shape shape, const Operand& x, const Operand& delta);

  const std::vector<TensorView>& places() const { return places_; }

 private:
  TensorView next(Program& program, Type type, Shape shape);

  Terms rows_;
  std::vector<TensorView> places_;
  bool continue_chains_;
  size_t written_ = 0;
};

/// Writes a graph into the open loop over rows, one instruction and one local buffer to a value.
class Lowering {
 public:
  /// Writes only what `results` and `gradients` depend on. A value that differs between the
  /// `steps` of a sequence is computed for all of them at once, along m. It stops at a seed.
  Lowering(Program& program, std::span<const Value> results,
           std::span<const RowGradient> gradients = {}, int64_t steps = 1);

  /// Goes on from that seed, once the program has computed it.
  void resume(const Operand& seed);

  /// Where a value that was written lies, with its features along `axis`.
  Operand operand(Value value, Axis axis = Axis::n) const {
    return writer_.operand(value.id(), axis);
  }
  /// Adds a gradient across the loop's rows.
  TensorView sum_across(const RowGradient& gradient, BatchSums& sums) const;

 private:
  void write_up_to_seed();
  void write(int id, const Node& node, int64_t steps);

  Program& program_;
  NodeWriter writer_;
  const std::vector<Node>& nodes_;
  std::vector<bool> live_;
  int64_t steps_;
  int next_ = 0;  ///< The first node that hasn't had its turn
};

}  // namespace nnrun
