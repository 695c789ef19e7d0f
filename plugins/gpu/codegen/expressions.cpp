#include "gpu/codegen/expressions.hpp"

#include <map>

#include "gpu/ir/print.hpp"
#include "gpu/runtime/module.hpp"

namespace nnrun::gpu {
namespace {

const Expr& coordinate(int axis, const Point& point) {
  if (axis >= NNRUN_AXIS_LOOP) return var::axis(axis);
  return axis == NNRUN_AXIS_M ? point.m : axis == NNRUN_AXIS_N ? point.n : point.k;
}

Expr wrapped_element_number(const Operand& pattern, const Point& point) {
  Expr number = as_unsigned(pattern.offset);
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis)
    number = number + as_unsigned(coordinate(axis, point)) * as_unsigned(pattern.stride[axis]);
  return as_int(number);
}

/// Integers wrap.
Expr arithmetic(Op op, const Expr& a, const Expr& b) {
  if (a.scalar() != Scalar::i32) return Expr::binary(op, a, b);
  return as_int(Expr::binary(op, as_unsigned(a), as_unsigned(b)));
}

Expr result_of_map(const Node& node, const std::array<Expr, 3>& inputs) {
  static const std::map<uint32_t, Op> unary{
      {NNRUN_LOW_BITS, Op::low_bits}, {NNRUN_HIGH_BITS, Op::high_bits},
      {NNRUN_NEGATE, Op::negate},     {NNRUN_ABS, Op::abs},
      {NNRUN_SQRT, Op::sqrt},         {NNRUN_EXP, Op::exp},
      {NNRUN_LOG, Op::log},           {NNRUN_LOG1P, Op::log1p},
      {NNRUN_TANH, Op::tanh},         {NNRUN_SIGMOID, Op::sigmoid},
      {NNRUN_ERFC, Op::erfc}};
  const auto& [a, b, c] = inputs;
  const Scalar out = scalar_of(node.out);
  switch (node.function) {
    case NNRUN_COPY: return a;
    case NNRUN_CONVERT:
      return out == Scalar::i32 && a.scalar() != out ? Expr(Op::to_i32, {out}, {a}) : cast(a, out);
    case NNRUN_ADD: return arithmetic(Op::add, a, b);
    case NNRUN_SUBTRACT: return arithmetic(Op::subtract, a, b);
    case NNRUN_MULTIPLY: return arithmetic(Op::multiply, a, b);
    case NNRUN_DIVIDE: return quotient_of(a, b);
    case NNRUN_MIN: return least(a, b);
    case NNRUN_MAX: return greatest(a, b);
    case NNRUN_LESS: return cast(select(a < b, 1, 0), out);
    case NNRUN_EQUAL: return cast(select(a == b, 1, 0), out);
    case NNRUN_FMA: return fma(a, b, c);
    case NNRUN_SELECT: return select(a != 0, b, c);
    case NNRUN_RANDOM: return call(Op::random, {a, b, c});
    case NNRUN_SHUFFLE: return call(Op::shuffle, {a, b, c});
    default: return {unary.at(node.function), {out}, {a}};
  }
}

}  // namespace

const Expr& var::axis(int number) {
  static_assert(NNRUN_AXIS_M == 0 && NNRUN_AXIS_N == 1 && NNRUN_AXIS_K == 2);
  constexpr size_t count = NNRUN_AXIS_LOOP + pass_depth + 1;
  static const auto names = [] {
    std::array<std::string, count> all{"m", "n", "k"};
    for (int depth = 0; depth <= pass_depth; ++depth)
      all.at(NNRUN_AXIS_LOOP + depth) = "i" + std::to_string(depth);
    return all;
  }();
  static const auto axes = [] {
    std::array<Expr, count> all;
    for (size_t at = 0; at < count; ++at) all[at] = Expr::variable(names[at], {Scalar::index});
    return all;
  }();
  return axes.at(number);
}

Scalar scalar_of(uint32_t type) {
  return type == NNRUN_F32 ? Scalar::f32 : type == NNRUN_F64 ? Scalar::f64 : Scalar::i32;
}

Expr pointer_to(int buffer, uint32_t type) {
  return {Op::buffer, {scalar_of(type), true}, {}, buffer};
}

Expr distance_to(const Operand& operand, const Point& point) {
  Expr distance = 0;
  // Outermost first, so that the compiler can keep the start of the sum out of inner loops.
  for (int turn = 0; turn < NNRUN_AXIS_COUNT; ++turn) {
    const int axis = (NNRUN_AXIS_LOOP + turn) % NNRUN_AXIS_COUNT;
    if (operand.stride[axis] != 0)
      distance = distance + as_index(coordinate(axis, point)) * operand.stride[axis];
  }
  return distance;
}

Expr element_at(const Operand& operand, const Expr& distance) {
  return {Op::element,
          {scalar_of(operand)},
          {pointer_to(operand.buffer, operand.type), operand.offset, distance}};
}

Expr with_jumps(Expr distance, const Node& sum, int input, const Expr& term) {
  for (const sdk::Fold& fold : sum.folds)
    distance = distance + as_index(as_unsigned_index(term) / fold.period) * fold.jumps.at(input);
  return distance;
}

Expr term_element(const Node& sum, int input, const Point& point) {
  return element_at(sum.in[input],
                    with_jumps(distance_to(sum.in[input], point), sum, input, point.k));
}

Expr shared_memory(Scalar scalar, int64_t offset) { return as_pointer(pool + offset / 4, scalar); }

Expr result_of(const Node& node, const std::array<Expr, 3>& inputs, const Point& point) {
  if (node.opcode == NNRUN_IOTA) return wrapped_element_number(node.in[0], point);
  if (node.opcode != NNRUN_GATHER) return result_of_map(node, inputs);
  return element(node.in[0], {point.m, point.n, least(greatest(inputs[1], 0), node.k - 1)});
}

void locate(Code& code, Expr point, const std::vector<int>& axes, const sdk::Extents& extents) {
  for (const int axis : axes) {
    if (axis == axes.back()) return code.bind(var::axis(axis), point);
    if (axis == axes.front()) point = code.let("point", as_index(point));
    code.bind(var::axis(axis), as_unsigned_index(point) % extents[axis]);
    point = code.let("point", as_index(as_unsigned_index(point) / extents[axis]));
  }
}

Code further_on(const Node& loop, int ahead, const Code& work) {
  const Expr& step = var::axis(loop.axis());
  Code code;
  code.when(!work.statements().empty(), [&] {
    code.bind(step, least(step + ahead, loop.count - 1));
    code += work;
  });
  return code;
}

std::array<Expr, 2> place_in_squares(Code& code, const Expr& worker, int64_t across, int64_t side) {
  const Expr square = code.let("square", worker / (side * side));
  const Expr column = code.let("across", square % (across / side) * side + (worker & (side - 1)));
  return {code.let("down", square / (across / side) * side + (worker >> 1 & (side - 1))), column};
}

}  // namespace nnrun::gpu
