// Row groups whose values are row-major: wide or few sequences, and convolutions.
#include "unit/cpu/reference_bits.hpp"

namespace nnrun::conformance {
namespace {

struct Recurrence {
  int64_t rows, block, steps, width;
  int64_t terms_in_block = 256;
};

/// Forward in time through shared weights and their transpose, with each row's gradient summed.
Trial recurrence(Type type, const Recurrence& size) {
  Draft draft("recurrence", type);
  Program& program = draft.program();
  const int64_t width = size.width;
  const Shape line{1, width}, square{width, width};
  const Extent units{Axis::n, width}, terms{Axis::k, width};
  const Operand weights = draft.bound(type, {terms, units}, Fill::plain, Layout::dense, 0.2);
  program.loop(size.rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand states = draft.trial.local(type, (size.steps + 1) * width).along(Axis::n);
    const Operand outputs = draft.trial.local(type, size.steps);
    program.map(NNRUN_COPY, line, states, {draft.number(0)});
    program.loop(size.steps, 0, [&](Axis time) {
      const Operand now = states.along(time, width), next = now.at(width);
      const Operand sum = draft.local(type, {units}), back = draft.local(type, {units});
      const Operand x = draft.input({{row, size.rows}, {time, size.steps}, units});
      program.matmul(line, {width, width, false, x}, sum, along(now, Axis::k), weights);
      program.matmul(line, {width, size.terms_in_block}, back, along(sum, Axis::k),
                     weights.along(Axis::k).along(Axis::n, width));
      program.map(NNRUN_TANH, line, next, {back});
      program.matmul({}, {width, 256}, outputs.along(time), along(next, Axis::k),
                     draft.input({terms}));
    });
    const Operand past = states.along(Axis::k, width);
    const Terms steps{size.steps, size.steps}, rows{size.rows, size.block, true};
    const Operand matrix = draft.local(type, extents_of(square)), bias = draft.local(type, {units});
    const Operand column = draft.local(type, {{Axis::m, width}}), loss = draft.local(type, {});
    // The matrix is the last to read these.
    const Operand deltas = draft.local(type, {{Axis::n, size.steps * width}});
    program.map(NNRUN_NEGATE, {1, size.steps * width}, deltas, {states});
    program.matmul(square, steps, matrix, along(past, Axis::m), deltas.along(Axis::k, width));
    program.reduce(NNRUN_ADD, line, steps, bias, past.at(width));
    program.matmul({width, 1}, steps, column, along(past, Axis::m), outputs.along(Axis::k));
    program.reduce(NNRUN_ADD, {}, steps, loss, outputs.along(Axis::k));
    program.reduce(NNRUN_ADD, square, rows, draft.output(extents_of(square)), matrix);
    program.reduce(NNRUN_ADD, line, rows, draft.output({units}), bias);
    program.reduce(NNRUN_ADD, {width, 1}, rows, draft.output({{Axis::m, width}}), column);
    program.reduce(NNRUN_ADD, {}, rows, draft.output({}), loss);
    program.reduce(NNRUN_MAX, line, rows, draft.output({units}), states.at(size.steps * width));
  });
  return draft.trial;
}

TEST(RowMajor, GivesTheBitsOfRecurrences) {
  for (const Recurrence& size :
       {Recurrence{1, 1, 70, 16}, Recurrence{3, 1, 40, 37}, Recurrence{21, 2, 35, 48},
        Recurrence{37, 3, 5, 93, 16}, Recurrence{16, 1, 4, 272}, Recurrence{50, 32, 3, 128, 50}}) {
    expect_reference_bits(recurrence(Type::f32, size));
    expect_reference_bits(recurrence(Type::f64, size));
  }
}

TEST(RowMajor, KeepsTheSumsOfASingleRowApartFromItsNeighbours) {
  Draft draft("single rows", Type::f32);
  Program& program = draft.program();
  const Shape shape{8, 48};
  program.loop(3, NNRUN_INDEPENDENT, [&](Axis member) {
    const Extents all{{member, 3}, {Axis::m, shape.m}, {Axis::n, shape.n}};
    program.loop(1, NNRUN_INDEPENDENT, [&](Axis) {
      const Operand own = draft.local(Type::f32, extents_of(shape));
      program.map(NNRUN_TANH, shape, own, {draft.input(all)});
      program.reduce(NNRUN_ADD, shape, {1, 1, true}, draft.output(all), own);
    });
  });
  expect_reference_bits(draft.trial);
}

struct Convolution {
  int64_t rows, lines, places, channels, filters, stride;
};

/// Two kernel rows of three taps over each line of an image, a ReLU, and the weights' gradient.
Trial convolution(Type type, const Convolution& size) {
  Draft draft("convolution", type);
  Program& program = draft.program();
  const auto [rows, lines, places, channels, filters, stride] = size;
  const int64_t taps = 3 * channels, pitch = (places + 2) * stride * channels;
  const Shape line{places, filters}, all{1, lines * places * filters}, kernel{taps, filters};
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Extent pixels{Axis::n, (lines + 1) * pitch};
    const Operand x = draft.local(type, {pixels}), y = draft.local(type, {{Axis::n, all.n}});
    program.map(NNRUN_COPY, {1, pixels.count}, x, {draft.input({{row, rows}, pixels})});
    const Operand windows = along(x, Axis::k).along(Axis::m, stride * channels);
    program.loop(lines, NNRUN_INDEPENDENT, [&](Axis down) {
      const Operand out = y.along(Axis::m, filters).along(down, places * filters);
      for (const int64_t below : {0, 1}) {
        const Operand start = below == 0 ? draft.input({{Axis::n, filters}}) : out;
        program.matmul(line, {taps, taps, false, start}, out,
                       windows.at(below * pitch).along(down, pitch),
                       draft.input({{Axis::k, taps}, {Axis::n, filters}}));
      }
    });
    program.map(NNRUN_MAX, all, y, {y, draft.number(0)});
    const Operand own = draft.local(type, extents_of(kernel));
    program.matmul(kernel, {places, 32}, own, along(x, Axis::m).along(Axis::k, stride * channels),
                   y.along(Axis::k, filters));
    program.reduce(NNRUN_ADD, kernel, {rows, 4, true}, draft.output(extents_of(kernel)), own);
    program.reduce(NNRUN_MAX, all, {rows, 4, true}, draft.output(extents_of(all)), y);
  });
  return draft.trial;
}

TEST(RowMajor, GivesTheBitsOfConvolutions) {
  for (const Convolution& size :
       {Convolution{19, 1, 99, 1, 16, 1}, Convolution{17, 5, 13, 8, 30, 2},
        Convolution{2, 3, 70, 20, 50, 1}, Convolution{1, 2, 50, 17, 260, 1},
        Convolution{33, 4, 9, 5, 1, 3}}) {
    expect_reference_bits(convolution(Type::f32, size));
    expect_reference_bits(convolution(Type::f64, size));
  }
}

TEST(RowMajor, IsChosenForFewOrWideSequencesAndForConvolutions) {
  if (!generates_kernels()) GTEST_SKIP() << "this target has no generated kernels";
  const auto is_row_major = [](const Trial& trial) {
    return printed("layouts", trial).find("row-major") != std::string::npos;
  };
  EXPECT_TRUE(is_row_major(recurrence(Type::f32, {1, 1, 70, 16})));
  EXPECT_TRUE(is_row_major(recurrence(Type::f32, {32, 2, 4, 256})));
  EXPECT_TRUE(is_row_major(convolution(Type::f32, {32, 4, 28, 16, 32, 1})));
  EXPECT_FALSE(is_row_major(recurrence(Type::f32, {64, 4, 70, 3})));
}

}  // namespace
}  // namespace nnrun::conformance
