// Dense layers, forward and back, in sizes at which a backend may fuse them over tiles of rows, and
// convolutions, whose taps it may join.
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
  int64_t steps = 0;              ///< If any, each ends with an update of the weights.
};

struct Update {
  Shape shape;
  Operand weights, gradient;
};

std::vector<Update> write_rows(Draft& draft, const Stack& stack, const Extent& member,
                               const Extent& row) {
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
  std::vector<Update> updates;
  for (const Layer& it : layers) {
    const Operand gradient = draft.output({member, {Axis::m, it.inputs}, {Axis::n, it.units}});
    program.matmul({it.inputs, it.units}, {row.count, 32, true}, gradient, along(it.x, Axis::m),
                   it.delta);
    Operand weights = it.weights;
    std::swap(weights.stride[NNRUN_AXIS_M], weights.stride[NNRUN_AXIS_K]);
    updates.push_back({{it.inputs, it.units}, weights, gradient});
  }
  return updates;
}

void write_member(Draft& draft, const Stack& stack, const Extent& member) {
  Program& program = draft.program();
  std::vector<Update> updates;
  const auto write_gradients = [&] {
    program.loop(stack.rows, NNRUN_INDEPENDENT,
                 [&](Axis row) { updates = write_rows(draft, stack, member, {row, stack.rows}); });
  };
  if (stack.steps == 0) return write_gradients();
  program.loop(stack.steps, 0, [&](Axis) {
    write_gradients();
    for (const Update& it : updates)
      program.map(NNRUN_FMA, it.shape, it.weights, {it.gradient, draft.number(-1e-3), it.weights});
  });
}

/// `lines` x `taps` products that continue each other, along a signal that has zeros around it.
struct Convolution {
  Level level;
  int64_t rows, length, channels, filters, lines, taps, dilation;
  Layout layout = Layout::dense;  ///< Of each tap's weights
};

void write_convolution(Draft& draft, const Convolution& it, const Extent& row) {
  Program& program = draft.program();
  const int64_t line = it.taps * it.dilation + 3, margin = it.lines * line * it.channels;
  const Shape signal{1, it.length * it.channels}, flat{1, it.length * it.filters};
  const Operand padded = draft.local(draft.type, {{Axis::n, signal.n + margin}});
  program.map(NNRUN_COPY, {1, signal.n + margin}, padded, {draft.number(0)});
  program.map(NNRUN_ABS, signal, padded.at(it.channels), {draft.input({row, {Axis::n, signal.n}})});

  const int64_t of_tap = it.channels * it.filters;
  const Operand all = draft.input({{Axis::n, it.lines * it.taps * of_tap}});
  const Operand weights = it.layout == Layout::dense
                              ? all.along(Axis::k, it.filters)
                              : all.along(Axis::n, it.channels).along(Axis::k);
  const Operand terms = padded.along(Axis::n, 0).along(Axis::m, it.channels).along(Axis::k);
  const Operand sums = draft.local(draft.type, {{Axis::n, flat.n}});
  Operand start = draft.input({{Axis::n, it.filters}});
  for (int64_t tap = 0; tap < it.lines * it.taps; ++tap) {
    const int64_t place = tap / it.taps * line + tap % it.taps * it.dilation;
    const Operand out = sums.along(Axis::m, it.filters);
    program.matmul({it.length, it.filters}, {it.channels, it.channels, false, start}, out,
                   terms.at(place * it.channels), weights.at(tap * of_tap));
    start = out;
  }
  program.map(NNRUN_MULTIPLY, flat, draft.output({row, {Axis::n, flat.n}}),
              {sums, draft.input({row, {Axis::n, flat.n}})});
}

void add_convolutions(Suite& suite, Type type) {
  const std::vector<Convolution> convolutions{
      {Level::quick, 3, 37, 6, 8, 2, 3, 2},
      {Level::standard, 2, 1500, 1, 1, 3, 2, 5},
      {Level::standard, 40, 250, 32, 32, 1, 2, 7},
      {Level::standard, 30, 301, 13, 50, 3, 3, 2, Layout::transposed},
      {Level::standard, 100, 45, 7, 33, 1, 5, 1, Layout::transposed},
  };
  suite.begin_pack("convolution", type);
  for (const Convolution& it : convolutions) {
    if (!suite.reaches(it.level)) continue;
    const std::string name = fmt::format("{}x{}-of-{}-{}-by-{}x{}", it.rows, it.length, it.channels,
                                         it.filters, it.lines, it.taps);
    suite.add(name, [=](Draft& draft) {
      draft.program().loop(it.rows, NNRUN_INDEPENDENT,
                           [&](Axis row) { write_convolution(draft, it, {row, it.rows}); });
    });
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
      {Level::standard, 1, 257, {11, 129, 257, 131, 1}, 256, Layout::dense, 3},
      {Level::standard, 8, 260, {35, 257, 139, 9}, 256, Layout::transposed, 2},
  };
  for (const Type type : {Type::f32, Type::f64}) {
    if (type == Type::f64 && !suite.reaches(Level::standard)) continue;
    add_convolutions(suite, type);
    suite.begin_pack("layers", type);
    for (const Stack& stack : stacks) {
      if (!suite.reaches(stack.level) || (type == Type::f64 && stack.members > 4)) continue;
      const std::string name =
          fmt::format("{}x{}-of-{}", stack.members, stack.rows, fmt::join(stack.widths, "-"));
      suite.add(name, [=](Draft& draft) {
        draft.program().loop(stack.members, NNRUN_INDEPENDENT, [&](Axis member) {
          write_member(draft, stack, {member, stack.members});
        });
      });
    }
  }
}

}  // namespace nnrun::conformance
