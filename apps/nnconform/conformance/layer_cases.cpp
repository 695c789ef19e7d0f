// Dense layers, forward and back, in sizes at which a backend may fuse them over tiles of rows.
#include <fmt/ranges.h>

#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

struct Stack {
  Level level;
  int64_t members, rows;
  std::vector<int64_t> widths;
  int64_t block = 256;
  Layout layout = Layout::dense;  ///< Of the weights
};

void write_rows(Draft& draft, const Stack& stack, const Extent& member, const Extent& row) {
  struct Layer {
    int64_t inputs, units;
    Operand x, weights, delta;
  };
  Program& program = draft.program();
  const auto vector = [&](int64_t width) { return draft.local(draft.type, {{Axis::n, width}}); };
  const auto along = [](const Operand& it, Axis axis) { return it.along(Axis::n, 0).along(axis); };
  std::vector<Layer> layers;
  Operand x = draft.input({row, {Axis::n, stack.widths.front()}});
  for (size_t next = 1; next < stack.widths.size(); ++next) {
    const int64_t inputs = stack.widths[next - 1], units = stack.widths[next];
    const Operand weights = draft.bound(draft.type, {member, {Axis::k, inputs}, {Axis::n, units}},
                                        Fill::plain, stack.layout, 0.2);
    const Operand sums = vector(units), y = vector(units);
    program.matmul({1, units}, {inputs, stack.block}, sums, along(x, Axis::k), weights);
    program.map(NNRUN_ADD, {1, units}, sums, {sums, draft.input({member, {Axis::n, units}})});
    program.map(NNRUN_TANH, {1, units}, y, {sums});
    layers.push_back({inputs, units, std::exchange(x, y), weights});
  }
  const Shape last{1, stack.widths.back()};
  program.map(NNRUN_COPY, last, draft.output({member, row, {Axis::n, last.n}}), {x});
  layers.back().delta = vector(last.n);
  program.map(NNRUN_MULTIPLY, last, layers.back().delta, {x, draft.input({row})});
  for (size_t index = layers.size(); --index > 0;) {
    const Layer& it = layers[index];
    Operand turned = it.weights;
    std::swap(turned.stride[NNRUN_AXIS_N], turned.stride[NNRUN_AXIS_K]);
    const Operand delta = layers[index - 1].delta = vector(it.inputs);
    program.matmul({1, it.inputs}, {it.units, stack.block}, delta, along(it.delta, Axis::k),
                   turned);
    program.map(NNRUN_MULTIPLY, {1, it.inputs}, delta, {delta, it.x});
  }
  for (const Layer& it : layers) {
    program.matmul({it.inputs, it.units}, {row.count, 32, true},
                   draft.output({member, {Axis::m, it.inputs}, {Axis::n, it.units}}),
                   along(it.x, Axis::m), it.delta);
  }
}

}  // namespace

void add_layer_cases(Suite& suite) {
  const std::vector<Stack> stacks{
      {Level::quick, 1, 61, {9, 116, 115, 3}, 32},
      {Level::standard, 4, 75, {13, 131, 67, 9}},
      {Level::standard, 1, 203, {54, 256, 256, 200, 1}},
      {Level::standard, 1, 500, {13, 301, 130, 99, 10}, 256, Layout::shifted},
      {Level::standard, 7, 125, {30, 128, 128, 128, 2}, 256, Layout::transposed},
      {Level::standard, 20, 250, {20, 200, 200, 200, 1}},
      {Level::standard, 2, 4100, {5, 66, 40, 8}, 32, Layout::reversed},
  };
  for (const Type type : {Type::f32, Type::f64}) {
    if (type == Type::f64 && !suite.reaches(Level::standard)) continue;
    suite.begin_pack("layers", type);
    for (const Stack& stack : stacks) {
      if (!suite.reaches(stack.level) || (type == Type::f64 && stack.members > 4)) continue;
      const std::string name =
          fmt::format("{}x{}-of-{}", stack.members, stack.rows, fmt::join(stack.widths, "-"));
      suite.add(name, [=](Draft& draft) {
        draft.program().loop(stack.members, NNRUN_INDEPENDENT, [&](Axis member) {
          draft.program().loop(stack.rows, NNRUN_INDEPENDENT, [&](Axis row) {
            write_rows(draft, stack, {member, stack.members}, {row, stack.rows});
          });
        });
      });
    }
  }
}

}  // namespace nnrun::conformance
