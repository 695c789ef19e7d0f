#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "graph/time_loops.hpp"

namespace nnrun {

/// The derivatives of a step's results by each weight, carried forward through time (Williams and
/// Zipser, 1989). Given the values of all steps, one weight's are a linear recurrence that is
/// independent of the others'. So a program runs the forward loop once, and then a loop over the
/// weights, with a time loop in it.
class ForwardMode {
 public:
  /// Adds the slopes of the elementwise functions to the results' graph.
  explicit ForwardMode(std::span<const Value> results);

  /// What the forward loop has to keep: the results and more.
  std::span<const Value> needs() const { return needs_; }

  /// After the forward loop. `number_of` counts the weights from 0, given their places in the flat
  /// array, in which those of a parameter are neighbours.
  void write_tables(Program& program, const TimeLoops& values, int64_t steps, int64_t weights,
                    const std::function<int64_t(int64_t)>& number_of);

  /// Within the loop over the weights: makes `step` a graph of the results' derivatives by one.
  std::vector<Value> by_weight(Program& program, const TimeLoops& values, Axis weight,
                               Graph& step) const;

 private:
  class TangentPass;

  /// A parameter adds outer(input, 1) times its change to some units. A bias has the input 1.
  struct Use {
    std::optional<Value> input;
    int64_t first_unit = 0;  ///< Among those of all parameters
  };

  void add_slopes(int id);

  Graph& graph_;
  std::vector<Value> results_, needs_;
  int node_count_;
  std::set<int> derived_;  ///< The nodes that lie between a weight and a result
  std::vector<std::array<std::optional<Value>, 3>> slopes_;  ///< By node and input, unless plain
  std::map<int, Use> uses_;                                  ///< By parameter

  int64_t steps_ = 0, input_count_ = 0;
  Operand inputs_;                        ///< For each step: 1, then every product's input
  Operand input_numbers_, unit_numbers_;  ///< i32, for each weight
};

}  // namespace nnrun
