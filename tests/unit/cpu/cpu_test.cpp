// What nnconform can't know: the sizes at which this plugin changes its ways, and its settings.
#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "base/error.hpp"
#include "conformance/draft.hpp"

namespace nnrun::conformance {
namespace {

const Plugin& cpu() {
  static const Plugin plugin = Plugin::load(CPU_FILE);
  return plugin;
}

void expect_reference_bits(const Trial& trial) {
  const Outcome expected = execute(Device(Plugin::load(REFERENCE_FILE), 0), trial);
  for (const uint32_t threads : {1, 2, 3, 16}) {
    const auto difference =
        first_difference(trial, expected, execute(Device(cpu(), 0, threads), trial));
    ASSERT_FALSE(difference) << "buffer " << difference->buffer << ", element " << difference->index
                             << ", " << threads << " threads\n"
                             << trial.text();
  }
}

Operand along(const Operand& vector, Axis axis) { return vector.along(Axis::n, 0).along(axis); }

struct Layer {
  int64_t members, rows, block, inputs, outputs;
};

/// Each member's steps of descent on one layer, with sums across the rows.
Trial descent(Type type, const Layer& size) {
  Draft draft("descent", type);
  Program& program = draft.program();
  const Shape matrix{size.inputs, size.outputs};
  const Shape line{1, size.outputs};
  program.loop(size.members, NNRUN_INDEPENDENT, [&](Axis member) {
    const Extent members{member, size.members};
    const Operand weights = draft.input({members, {Axis::m, matrix.m}, {Axis::n, matrix.n}});
    program.loop(2, NNRUN_RANGED, [&](Axis step) {
      const Operand gradient = draft.local(type, extents_of(matrix));
      program.loop(size.rows, NNRUN_INDEPENDENT, [&](Axis row) {
        const Operand x = draft.local(type, {{Axis::n, matrix.m}});
        const Operand y = draft.local(type, {{Axis::n, matrix.n}});
        const Operand data = draft.input({{step, 2}, {row, size.rows}, {Axis::n, matrix.m}});
        program.map(NNRUN_COPY, {1, matrix.m}, x, {data});
        program.matmul(line, {matrix.m, 256}, y, along(x, Axis::k),
                       weights.along(Axis::m, 0).along(Axis::k, matrix.n));
        program.map(NNRUN_TANH, line, y, {y});
        const Terms rows{size.rows, size.block, true};
        program.matmul(matrix, rows, gradient, along(x, Axis::m), y);
        program.reduce(NNRUN_ADD, line, rows, draft.output({members, {Axis::n, line.n}}), y);
        program.reduce(NNRUN_MAX, line, rows, draft.output({members, {Axis::n, line.n}}), y);
      });
      program.map(NNRUN_FMA, matrix, weights, {gradient, draft.number(-0.01), weights});
    });
  });
  return draft.trial;
}

TEST(Cpu, SharesSumsAcrossRowsAmongAnyNumberOfThreads) {
  for (const Layer& size :
       {Layer{1, 256, 32, 32, 32}, Layer{1, 427, 32, 50, 24}, Layer{1, 1000, 75, 33, 1},
        Layer{2, 100, 32, 24, 50}, Layer{9, 70, 32, 1, 17}, Layer{1, 70, 32, 530, 270}}) {
    expect_reference_bits(descent(Type::f32, size));
    expect_reference_bits(descent(Type::f64, size));
  }
}

TEST(Cpu, KeepsTheSignOfASumThatUnderflows) {
  Draft draft("underflow", Type::f32);
  const Shape shape{32, 32};
  draft.program().loop(512, NNRUN_INDEPENDENT, [&](Axis) {
    const Operand a = draft.local(Type::f32, {{Axis::n, 32}});
    const Operand b = draft.local(Type::f32, {{Axis::n, 32}});
    draft.program().map(NNRUN_COPY, {1, 32}, a, {draft.number(-1e-30)});
    draft.program().map(NNRUN_COPY, {1, 32}, b, {draft.number(1e-30)});
    draft.program().matmul(shape, {512, 32, true}, draft.output(extents_of(shape)),
                           along(a, Axis::m), b);
  });
  expect_reference_bits(draft.trial);
}

/// A recurrence that saves its states, then each row's product of them, last step first.
Trial sequences(int64_t count, int64_t steps, int64_t width) {
  Draft draft("sequences", Type::f32);
  Program& program = draft.program();
  const Shape line{1, width};
  const Shape square{width, width};
  const Operand weights = draft.input({{Axis::k, width}, {Axis::n, width}});
  program.loop(count, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand states = draft.trial.local(Type::f32, (steps + 1) * width).along(Axis::n);
    program.map(NNRUN_COPY, line, states, {draft.number(0)});
    program.loop(steps, 0, [&](Axis time) {
      const Operand now = states.along(time, width);
      const Operand sum = draft.local(Type::f32, {{Axis::n, width}});
      program.matmul(line, {width, 256}, sum, along(now, Axis::k), weights);
      program.map(NNRUN_ADD, line, sum,
                  {sum, draft.input({{row, count}, {time, steps}, {Axis::n, width}})});
      program.map(NNRUN_TANH, line, now.at(width), {sum});
    });
    const Operand last = states.at(steps * width).along(Axis::k, -width);
    const Operand own = draft.local(Type::f32, extents_of(square));
    program.matmul(square, {steps, 50}, own, along(last.at(-width), Axis::m), last);
    program.reduce(NNRUN_ADD, square, {count, 32, true}, draft.output(extents_of(square)), own);
  });
  return draft.trial;
}

TEST(Cpu, RunsSequencesInLanesOrOneByOne) {
  for (const int64_t count : {1, 3, 4, 45}) expect_reference_bits(sequences(count, 170, 13));
}

TEST(Cpu, SplitsLongSumsWithFewResults) {
  Draft draft("long sums", Type::f32);
  for (const int64_t count : {256 * 64, 256 * 77 + 5}) {
    const auto terms = [&] { return draft.input({{Axis::m, 2}, {Axis::k, count}}); };
    const auto out = [&] { return draft.output({{Axis::m, 2}}); };
    draft.program().reduce(NNRUN_ADD, {2, 1}, {count, 256}, out(), terms());
    draft.program().reduce(NNRUN_MAX, {2, 1}, {count, 256}, out(), terms());
    draft.program().matmul({2, 1}, {count, 256}, out(), terms(), draft.input({{Axis::k, count}}));
  }
  expect_reference_bits(draft.trial);
}

TEST(Cpu, RunsSeveralDevicesAtOnce) {
  const Trial trial = descent(Type::f32, {1, 256, 32, 32, 32});
  std::jthread other([&] { expect_reference_bits(trial); });
  expect_reference_bits(trial);
}

TEST(Cpu, NamesItsTargetAndRefusesAnUnknownOne) {
  const std::string best = cpu().devices().front().driver;
  setenv("NNRUN_CPU_TARGET", "mmx", 1);
  try {
    const Device device(cpu(), 0);
    ADD_FAILURE() << "the device opened";
  } catch (const SystemError& error) {
    const std::string message = error.what();
    EXPECT_NE(message.find("'mmx'"), std::string::npos) << message;
    EXPECT_NE(message.find(best.substr(0, best.find(' '))), std::string::npos) << message;
  }
  unsetenv("NNRUN_CPU_TARGET");
}

}  // namespace
}  // namespace nnrun::conformance
