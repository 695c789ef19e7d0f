#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "graph/window.hpp"
#include "ir/program.hpp"

namespace nnrun {

class Graph;
struct Node;
struct Operator;

/// A tensor that each row has one of. Its width counts all its elements, and a width of 1 repeats
/// to fit any other.
class Value {
 public:
  /// A number takes the graph and the type of the values that it meets.
  Value(double number) : number_(number) {}

  Graph& graph() const { return *graph_; }
  int id() const { return id_; }
  /// Valid until the graph grows.
  const Node& node() const;
  int64_t width() const;
  Dims dims() const;

 private:
  friend class Graph;
  friend Value apply(uint32_t function, std::initializer_list<Value> inputs);
  Value(Graph* graph, int id) : graph_(graph), id_(id) {}

  Graph* graph_ = nullptr;
  int id_ = -1;
  double number_ = 0;
};

/// Turns the loss's derivative by a result into its derivative by an input.
using Derivative = std::function<Value(Value delta)>;

struct Node {
  enum class Kind {
    view,
    parameter,
    gather,
    iota,
    map,
    reduce,
    matmul,
    custom,
    operation,  ///< Of an `Operator`
    delayed,    ///< A state at `rows` adjacent earlier steps, the oldest first
    future,     ///< One step's part of the derivative by a delayed node, `delay` steps on
    seed,       ///< The loss's derivative by an output, which a program computes between its loops
  };
  static constexpr int none = -1;

  Kind kind = Kind::view;
  Type type = Type::i32;
  int64_t width = 1;
  std::array<int, 3> inputs{none, none, none};
  uint32_t function = 0;    ///< Of a map or a reduction
  Operand source;           ///< The first element of a view, a parameter or a gathered table
  int64_t rows = 1;         ///< Of a parameter, a gathered table or a delayed node
  int link = none;          ///< A delayed node's state, or a future's delayed node
  int64_t delay = 0;        ///< Of a future, and the longest of a delayed node
  bool transposed = false;  ///< Of a matmul
  bool learns = false;      ///< It has a derivative by some parameter
  Size2d grid;              ///< The positions that share its width
  std::vector<int64_t> categories;  ///< Of a gather, unless all are 0
  const Operator* op = nullptr;
  Geometry geometry;      ///< Of an operation
  Derivative derivative;  ///< Of a custom node, which stands for inputs[0]: that by inputs[1]
  std::string label;

  Dims dims() const { return {grid, width / grid.area()}; }
};

/// A value that later steps of a sequence can read.
struct State {
  int index = Node::none;
  Type type = Type::f32;
  int64_t width = 0;
  bool learns = true;
};

/// Adjacent delays: `oldest`, `oldest - 1`... A negative one looks ahead.
struct TapRun {
  int64_t oldest = 0;
  int64_t count = 1;

  auto operator<=>(const TapRun&) const = default;
};

/// What one row, or one step of a sequence, computes, in single assignment. Nodes follow their
/// inputs. A view that differs from step to step has that stride along m.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// `width` consecutive elements of the program around the graph, or a constant.
  Value view(const Operand& first, int64_t width = 1);
  /// A row-major tensor to differentiate by: a matrix for `matmul`, or with one row a vector.
  Value parameter(const Operand& first, int64_t rows, int64_t columns);
  /// For each of `indices`, side by side, `columns` elements of that row of a table. The table's
  /// stride along k is the length of its rows, if they are longer. A column with a number of
  /// `categories` holds the rank of one, and becomes so many elements, one-hot.
  Value gather(const Operand& table, int64_t rows, int64_t columns, Value indices,
               std::span<const int64_t> categories = {});
  /// `first`, `first + 1`... as i32. With `per_step` they go up by that from step to step.
  Value iota(int64_t width, int64_t first = 0, int64_t per_step = 0);

  State add_state(Type type, int64_t width);
  /// The state's earlier values side by side, the oldest first; 0 before the first step.
  Value delayed(State state, TapRun taps = {1});
  /// Gives a state its value at this step.
  void define(State state, Value value) { states_[state.index] = value.id(); }
  /// The node that defines each state.
  const std::vector<int>& states() const { return states_; }

  /// Names the nodes that follow.
  void set_label(std::string label) { label_ = std::move(label); }
  /// Returns an earlier map, reduction or delayed node where one computes the same.
  Value add(Node node);
  Value value(int id) { return {this, id}; }
  std::vector<Value> inputs_of(int id);
  const std::vector<Node>& nodes() const { return nodes_; }

 private:
  std::vector<Node> nodes_;
  /// By what they compute, the nodes that `add` may return again.
  std::map<std::tuple<Node::Kind, Type, std::array<int64_t, 4>>, int> twins_;
  std::vector<int> states_;
  std::string label_;
};

/// An elementwise function of nnrun/abi.h. At least one input is more than a number.
Value apply(uint32_t function, std::initializer_list<Value> inputs);
Value convert(Value a, Type type);
/// The row vector `x` times a parameter, or times its transpose.
Value matmul(Value x, Value matrix, bool transposed = false);
/// `start + matmul(x, matrix)` as one chain of fma.
Value add_matmul(Value start, Value x, Value matrix);
/// Over a value's features.
Value sum(Value a);
/// Over a value's features; a constant to differentiation.
Value largest(Value a);
/// The same value, as a constant to differentiation.
Value stop_gradient(Value a);
/// `result`, differentiated as a function of `input` alone, by `derivative`.
Value with_derivative(Value result, Value input, Derivative derivative);

inline Value operator-(Value a) { return apply(NNRUN_NEGATE, {a}); }
inline Value operator+(Value a, Value b) { return apply(NNRUN_ADD, {a, b}); }
inline Value operator-(Value a, Value b) { return apply(NNRUN_SUBTRACT, {a, b}); }
inline Value operator*(Value a, Value b) { return apply(NNRUN_MULTIPLY, {a, b}); }
inline Value operator/(Value a, Value b) { return apply(NNRUN_DIVIDE, {a, b}); }
inline Value abs(Value a) { return apply(NNRUN_ABS, {a}); }
inline Value exp(Value a) { return apply(NNRUN_EXP, {a}); }
inline Value tanh(Value a) { return apply(NNRUN_TANH, {a}); }
inline Value sigmoid(Value a) { return apply(NNRUN_SIGMOID, {a}); }
inline Value less(Value a, Value b) { return apply(NNRUN_LESS, {a, b}); }
inline Value equal(Value a, Value b) { return apply(NNRUN_EQUAL, {a, b}); }
inline Value fma(Value a, Value b, Value c) { return apply(NNRUN_FMA, {a, b, c}); }
inline Value select(Value test, Value a, Value b) { return apply(NNRUN_SELECT, {test, a, b}); }
/// These two pass a NaN in `a` on.
inline Value at_least(Value a, Value low) { return apply(NNRUN_MAX, {a, low}); }
inline Value at_most(Value a, Value high) { return apply(NNRUN_MIN, {a, high}); }

}  // namespace nnrun
