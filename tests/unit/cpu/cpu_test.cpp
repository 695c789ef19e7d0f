// What nnconform can't know: the sizes at which this plugin changes its ways, and its settings.
#include <gtest/gtest.h>

#include <cstdlib>
#include <thread>

#include "base/error.hpp"
#include "unit/cpu/reference_bits.hpp"

namespace nnrun::conformance {
namespace {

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

struct Walk {
  int64_t count, steps, width;
  int64_t delta_shift = 0;  ///< The sums read the deltas of this many iterations later.
  bool reads_deltas_after = false;
};

/// A walk back in time that saves its deltas, then sums of them with one block.
Trial walk_back(Type type, const Walk& walk) {
  Draft draft("walk back", type);
  Program& program = draft.program();
  const Shape line{1, walk.width};
  const Extent units{Axis::n, walk.width};
  const Operand weights = draft.input({{Axis::k, walk.width}, units});
  program.loop(walk.count, NNRUN_INDEPENDENT, [&](Axis row) {
    const Extent rows{row, walk.count};
    const Operand all = draft.trial.local(type, (walk.steps + 2) * line.n).along(Axis::n);
    const Operand deltas = all.at(walk.steps * line.n);
    const Operand carry = draft.local(type, {units});
    if (walk.delta_shift != 0)
      program.map(NNRUN_COPY, {1, (walk.steps + 2) * line.n}, all, {draft.number(1)});
    program.map(NNRUN_COPY, line, carry, {draft.number(0.5)});
    program.loop(walk.steps, 0, [&](Axis time) {
      const Operand delta = deltas.along(time, -line.n);
      program.map(NNRUN_ADD, line, delta, {carry, draft.input({rows, {time, walk.steps}, units})});
      const Operand sum = draft.local(type, {units});
      const Operand x = along(delta, Axis::k);
      program.matmul(line, {line.n, line.n, false, draft.input({units})}, sum, x, weights);
      const Operand twice = draft.local(type, {units});
      program.matmul(line, {line.n, line.n, false, sum}, twice, x, weights);
      program.map(NNRUN_TANH, line, carry, {twice});
    });
    const Operand terms = deltas.at(-walk.delta_shift * line.n).along(Axis::k, -line.n);
    const Terms one_block{walk.steps, walk.steps};
    const Operand inputs = draft.input({rows, {Axis::k, walk.steps}, {Axis::m, 7}});
    program.reduce(NNRUN_ADD, line, one_block, draft.output({rows, units}), terms);
    program.matmul({7, line.n}, one_block, draft.output({rows, {Axis::m, 7}, units}), inputs,
                   terms);
    if (walk.reads_deltas_after)
      program.map(NNRUN_COPY, line, draft.output({rows, units}), {deltas});
  });
  return draft.trial;
}

TEST(Cpu, LetsSumsGoAlongWithALoopOnlyWhereTheirTermsAreReady) {
  for (const Walk& walk :
       {Walk{1, 70, 4}, Walk{2, 64, 1}, Walk{37, 83, 13}, Walk{5, 50, 50}, Walk{9, 70, 8, 1},
        Walk{9, 70, 8, -1}, Walk{9, 70, 8, 0, true}, Walk{8, 700, 16, 0, true}}) {
    expect_reference_bits(walk_back(Type::f32, walk));
    expect_reference_bits(walk_back(Type::f64, walk));
  }
}

/// Rows through a biased layer and back through tanh's slope, with sums that are ready at different
/// places. `one` is the slope's constant. The layer's input has `spare` elements that it leaves
/// alone.
Trial there_and_back(Type type, const Layer& size, double one, int64_t spare = 0) {
  Draft draft("there and back", type);
  Program& program = draft.program();
  const Shape in{1, size.inputs}, out{1, size.outputs};
  const Operand weights = draft.input({{Axis::k, in.n}, {Axis::n, out.n}});
  program.loop(size.rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const auto map = [&](uint32_t function, Shape shape, std::initializer_list<Operand> inputs) {
      const Operand result = draft.local(type, {{Axis::n, shape.n}});
      program.map(function, shape, result, inputs);
      return result;
    };
    const auto times = [&](Shape shape, int64_t k, const Operand& a, const Operand& b) {
      const Operand result = draft.local(type, {{Axis::n, shape.n}});
      program.matmul(shape, {k, 256}, result, along(a, Axis::k), b);
      return result;
    };
    const Shape all{1, in.n + spare};
    const Operand x = map(NNRUN_TANH, all, {draft.input({{row, size.rows}, {Axis::n, all.n}})});
    const Operand y =
        map(NNRUN_ADD, out, {times(out, in.n, x, weights), draft.input({{Axis::n, out.n}})});
    const Operand back = times(in, out.n, y, weights.along(Axis::k).along(Axis::n, out.n));
    const Operand slope = map(NNRUN_FMA, in, {map(NNRUN_NEGATE, in, {x}), x, draft.number(one)});
    const Operand delta = map(NNRUN_MULTIPLY, in, {back, slope});
    const Terms rows{size.rows, size.block, true};
    const Shape matrix{in.n, out.n};
    program.reduce(NNRUN_ADD, in, rows, draft.output(extents_of(in)), delta);
    program.matmul(matrix, rows, draft.output(extents_of(matrix)), along(x, Axis::m), y);
    program.reduce(NNRUN_ADD, out, rows, draft.output(extents_of(out)), y);
    program.reduce(NNRUN_ADD, in, rows, draft.output(extents_of(in)), x);
  });
  return draft.trial;
}

TEST(Cpu, FusesProductsWithTheBiasOrSlopeThatFollows) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Layer& size :
         {Layer{1, 256, 32, 32, 32}, Layer{1, 100, 32, 1, 50}, Layer{1, 77, 32, 23, 1},
          Layer{1, 333, 50, 2, 7}, Layer{1, 203, 5, 1, 1}}) {
      expect_reference_bits(there_and_back(type, size, 1));
    }
    expect_reference_bits(there_and_back(type, {1, 70, 32, 9, 11}, 2));
  }
}

TEST(Cpu, MixesValuesThatHaveUnitsInLanesWithOthers) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Layer& size :
         {Layer{1, 256, 32, 64, 64}, Layer{1, 171, 32, 64, 21}, Layer{1, 171, 50, 21, 64},
          Layer{1, 300, 75, 128, 64}, Layer{1, 70, 32, 1, 64}, Layer{1, 70, 32, 64, 1},
          Layer{1, 168, 32, 96, 32}, Layer{1, 75, 32, 32, 1}}) {
      expect_reference_bits(there_and_back(type, size, 1));
      expect_reference_bits(descent(type, size));
    }
    expect_reference_bits(there_and_back(type, {1, 70, 32, 64, 64}, 2));
    expect_reference_bits(there_and_back(type, {1, 70, 32, 21, 64}, 1, 43));
  }
}

/// Each value is last read by the node that makes the next, in its own order or in another.
Trial handovers(Type type, int64_t width) {
  Draft draft("overwriting", type);
  Program& program = draft.program();
  const Shape line{1, width};
  const Extent units{Axis::n, line.n};
  program.loop(80, NNRUN_INDEPENDENT, [&](Axis row) {
    const auto map = [&](uint32_t function, std::initializer_list<Operand> inputs) {
      const Operand result = draft.local(type, {units});
      program.map(function, line, result, inputs);
      return result;
    };
    const auto mirrored = [&](const Operand& it) { return it.at(line.n - 1).along(Axis::n, -1); };
    Operand x = map(NNRUN_TANH, {draft.input({{row, 80}, units})});
    x = map(NNRUN_TANH, {x});
    x = map(NNRUN_SUBTRACT, {x, mirrored(x)});
    x = map(NNRUN_ADD, {x.along(Axis::n, 0), x});
    x = map(NNRUN_TANH, {mirrored(x)});
    // The slope's operand is the product's factor too.
    const Operand slope = map(NNRUN_FMA, {map(NNRUN_NEGATE, {x}), x, draft.number(1)});
    const Operand back = draft.local(type, {units});
    program.matmul(line, {line.n, 256}, back, along(x, Axis::k),
                   draft.input({{Axis::k, line.n}, units}));
    x = map(NNRUN_MULTIPLY, {back, slope});
    program.reduce(NNRUN_ADD, line, {80, 32, true}, draft.output({units}), x);
  });
  return draft.trial;
}

TEST(Cpu, OverwritesAValueOnlyElementForElement) {
  for (const int64_t width : {21, 32, 96}) {
    expect_reference_bits(handovers(Type::f32, width));
    expect_reference_bits(handovers(Type::f64, width));
  }
}

TEST(Cpu, TransposesTheTermsOfASingleResultInRegisters) {
  for (const Type type : {Type::f32, Type::f64}) {
    Draft draft("single results", type);
    Program& program = draft.program();
    for (const int64_t count : {1, 7, 32, 70}) {
      program.loop(83, NNRUN_INDEPENDENT, [&](Axis row) {
        const Extent rows{row, 83};
        const Operand x = draft.input({rows, {Axis::k, count}});
        const Operand weights = draft.input({{Axis::k, count}});
        program.matmul({1, 1}, {count, 16}, draft.output({rows}), x, weights);
        program.matmul({1, 1}, {count, count, false, draft.input({rows})}, draft.output({rows}),
                       weights, x);
        const Operand sum = draft.local(type, {});
        program.matmul({1, 1}, {count, 256}, sum, x, weights);
        const Operand biased = draft.local(type, {});
        program.map(NNRUN_ADD, {1, 1}, biased, {sum, draft.input({})});
        program.map(NNRUN_TANH, {1, 1}, draft.output({rows}), {biased});
      });
    }
    expect_reference_bits(draft.trial);
  }
}

/// A product with one factor made mostly zero, and work on its results that depends on their place.
Trial rectified_product(Type type, const Layer& size, bool rectifies_b) {
  Draft draft("rectified", type);
  Program& program = draft.program();
  const Shape shape{size.rows, size.outputs};
  const Shape factor = rectifies_b ? Shape{size.inputs, shape.n} : Shape{shape.m, size.inputs};
  program.loop(size.members, NNRUN_INDEPENDENT, [&](Axis member) {
    const auto of_member = [&](Shape it) {
      return draft.input({{member, size.members}, {Axis::m, it.m}, {Axis::n, it.n}});
    };
    const Operand sparse = draft.local(type, extents_of(factor));
    program.map(NNRUN_SUBTRACT, factor, sparse, {of_member(factor), draft.number(0.5)});
    program.map(NNRUN_MAX, factor, sparse, {sparse, draft.number(0)});
    const Operand a = rectifies_b ? draft.input({{Axis::m, shape.m}, {Axis::k, size.inputs}})
                                  : along(sparse, Axis::k);
    const Operand b = rectifies_b ? sparse.along(Axis::m, 0).along(Axis::k, shape.n)
                                  : draft.input({{Axis::k, size.inputs}, {Axis::n, shape.n}});
    const Operand sums = draft.local(type, extents_of(shape));
    program.matmul(shape, {size.inputs, size.block}, sums, a, b);
    const Operand weights = of_member(shape);
    program.map(NNRUN_FMA, shape, weights, {sums, draft.input({{Axis::n, shape.n}}), weights});
  });
  return draft.trial;
}

TEST(Cpu, PassesOverZerosInEitherFactor) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Layer& size :
         {Layer{1, 128, 256, 530, 128}, Layer{1, 397, 32, 100, 270}, Layer{3, 121, 37, 290, 155}}) {
      for (const bool rectifies_b : {false, true}) {
        expect_reference_bits(rectified_product(type, size, rectifies_b));
      }
    }
  }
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
