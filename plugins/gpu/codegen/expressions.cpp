#include "gpu/codegen/expressions.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>
#include <stdexcept>

namespace nnrun::gpu {
namespace {

std::string coordinate(int axis, const Point& point) {
  if (axis >= NNRUN_AXIS_LOOP) return axis_name(axis);
  return axis == NNRUN_AXIS_M ? point.m : axis == NNRUN_AXIS_N ? point.n : point.k;
}

std::string wrapped_element_number(const Operand& pattern, const Point& point) {
  std::string text = fmt::format("{}u", static_cast<uint32_t>(pattern.offset));
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
    if (pattern.stride[axis] == 0) continue;
    text += fmt::format(" + (nnrun_uint32){} * {}u", coordinate(axis, point),
                        static_cast<uint32_t>(pattern.stride[axis]));
  }
  return fmt::format("(int)({})", text);
}

/// {0}, {1} and {2} are the inputs, {3} the result's type, and {4} the inputs' precision.
const char* pattern_of(const Node& node) {
  const uint32_t from = node.in[0].type;
  const bool integers = from == NNRUN_I32;
  switch (node.function) {
    case NNRUN_COPY: return "{0}";
    case NNRUN_CONVERT:
      return node.out.type == NNRUN_I32 && !integers ? "nnrun_to_i32_{4}({0})" : "({3}){0}";
    case NNRUN_LOW_BITS: return "nnrun_low_bits_{4}({0})";
    case NNRUN_HIGH_BITS: return "nnrun_high_bits_{4}({0})";
    case NNRUN_NEGATE: return "-{0}";
    case NNRUN_ABS: return "nnrun_abs_{4}({0})";
    case NNRUN_SQRT: return "square_root_{4}({0})";
    case NNRUN_EXP: return "nnrun_exp_{4}({0})";
    case NNRUN_LOG: return "nnrun_log_{4}({0})";
    case NNRUN_LOG1P: return "nnrun_log1p_{4}({0})";
    case NNRUN_TANH: return "nnrun_tanh_{4}({0})";
    case NNRUN_SIGMOID: return "nnrun_sigmoid_{4}({0})";
    case NNRUN_ERFC: return "nnrun_erfc_{4}({0})";
    case NNRUN_ADD: return integers ? "WRAPPING_ADD({0}, {1})" : "{0} + {1}";
    case NNRUN_SUBTRACT:
      return integers ? "(int)((nnrun_uint32){0} - (nnrun_uint32){1})" : "{0} - {1}";
    case NNRUN_MULTIPLY:
      return integers ? "(int)((nnrun_uint32){0} * (nnrun_uint32){1})" : "{0} * {1}";
    case NNRUN_DIVIDE: return from == NNRUN_F32 ? "NNRUN_DIVIDE_F32({0}, {1})" : "{0} / {1}";
    case NNRUN_MIN: return "LEAST({0}, {1})";
    case NNRUN_MAX: return "GREATEST({0}, {1})";
    case NNRUN_LESS: return "({3})({0} < {1} ? 1 : 0)";
    case NNRUN_EQUAL: return "({3})({0} == {1} ? 1 : 0)";
    case NNRUN_FMA: return "nnrun_fma_{4}({0}, {1}, {2})";
    case NNRUN_SELECT: return "{0} != 0 ? {1} : {2}";
    case NNRUN_RANDOM: return "nnrun_random({0}, {1}, {2})";
    case NNRUN_SHUFFLE: return "nnrun_shuffle({0}, {1}, {2})";
    default: throw std::logic_error("a function has no kernel text");
  }
}

}  // namespace

std::string type_name(uint32_t type) {
  return type == NNRUN_F32 ? "float" : type == NNRUN_F64 ? "double" : "int";
}

std::string axis_name(int axis) {
  return axis < NNRUN_AXIS_LOOP ? coordinate(axis, {}) : fmt::format("i{}", axis - NNRUN_AXIS_LOOP);
}

std::string literal(uint32_t type, double value) {
  if (type == NNRUN_I32) return fmt::format("((int){})", static_cast<int64_t>(value));
  if (type == NNRUN_F64) {
    return fmt::format("nnrun_from_bits_f64({:#x}ul)", std::bit_cast<uint64_t>(value));
  }
  return fmt::format("nnrun_from_bits_f32({:#x}u)",
                     std::bit_cast<uint32_t>(static_cast<float>(value)));
}

std::string element_number(const Operand& operand, const Point& point) {
  std::string number = std::to_string(operand.offset);
  // Outermost first, so that the compiler can keep the start of the sum out of inner loops.
  for (int turn = 0; turn < NNRUN_AXIS_COUNT; ++turn) {
    const int axis = (NNRUN_AXIS_LOOP + turn) % NNRUN_AXIS_COUNT;
    if (operand.stride[axis] == 0) continue;
    number += fmt::format(" + (index_t){} * {}", coordinate(axis, point), operand.stride[axis]);
  }
  return number;
}

std::string element(const Operand& operand, const Point& point) {
  return fmt::format("b{}[{}]", operand.buffer, element_number(operand, point));
}

std::string jumps_before(const Node& sum, int input, const std::string& k) {
  std::string text;
  for (const sdk::Fold& fold : sum.folds) {
    if (fold.jumps.at(input) == 0) continue;
    text += fmt::format(" + (index_t)((unsigned_index_t){} / {}) * {}", k, fold.period,
                        fold.jumps.at(input));
  }
  return text;
}

std::string term_element(const Node& sum, int input, const Point& point) {
  return fmt::format("b{}[{}{}]", sum.in[input].buffer, element_number(sum.in[input], point),
                     jumps_before(sum, input, point.k));
}

std::string shared_pointer(int buffer, uint32_t type, int64_t offset) {
  return fmt::format("SHARED {0}* const b{1} = (SHARED {0}*)(pool + {2});\n", type_name(type),
                     buffer, offset / 4);
}

std::string result_of(const Node& node, const std::array<std::string, 3>& inputs,
                      const Point& point) {
  if (node.opcode == NNRUN_IOTA) return wrapped_element_number(node.in[0], point);
  if (node.opcode == NNRUN_GATHER) {
    const std::string k = fmt::format("LEAST(GREATEST({}, 0), {})", inputs[1], node.k - 1);
    return element(node.in[0], {point.m, point.n, k});
  }
  return fmt::format(fmt::runtime(pattern_of(node)), inputs[0], inputs[1], inputs[2],
                     type_name(node.out.type), node.in[0].type == NNRUN_F64 ? "f64" : "f32");
}

std::string locate(const std::vector<int>& axes, const sdk::Extents& extents) {
  std::string text;
  for (const int axis : axes) {
    text += axis == axes.back() ? fmt::format("const index_t {} = point;\n", axis_name(axis))
                                : fmt::format(
                                      "const index_t {0} = (unsigned_index_t)point % {1};\n"
                                      "point = (unsigned_index_t)point / {1};\n",
                                      axis_name(axis), extents[axis]);
  }
  return text;
}

std::vector<int> moving_axes(const sdk::Extents& extents) {
  std::vector<int> axes{NNRUN_AXIS_N, NNRUN_AXIS_M};
  for (int axis = NNRUN_AXIS_COUNT - 1; axis >= NNRUN_AXIS_LOOP; --axis) axes.push_back(axis);
  std::erase_if(axes, [&](int axis) { return extents[axis] == 1; });
  return axes;
}

std::string further_on(const Node& loop, int ahead, const std::string& code) {
  return fmt::format(
      "{{\nconst index_t later = LEAST({0} + {1}, {2});\n{{\nconst index_t {0} = "
      "later;\n{3}}}\n}}\n",
      axis_name(loop.axis()), ahead, loop.count - 1, code);
}

int aligned_run(const Operand& operand, int axis) {
  if (operand.type == NNRUN_I32 || operand.stride[axis] != 1) return 1;
  int64_t run = std::gcd(4, operand.offset);
  for (int other = 0; other < NNRUN_AXIS_COUNT; ++other) {
    if (other != axis) run = std::gcd(run, operand.stride[other]);
  }
  return static_cast<int>(run);
}

int aligned_run(const Node& sum, int input, int axis) {
  int64_t run = aligned_run(sum.in[input], axis);
  if (axis == NNRUN_AXIS_K) run = std::gcd(run, std::gcd(sum.k, sum.block));
  for (const sdk::Fold& fold : sum.folds) {
    if (fold.jumps.at(input) == 0) continue;
    run = std::gcd(run, std::gcd(fold.jumps.at(input), axis == NNRUN_AXIS_K ? fold.period : 0));
  }
  return static_cast<int>(run);
}

}  // namespace nnrun::gpu
