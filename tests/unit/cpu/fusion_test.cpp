// The generated kernels: their bits, and what they take in.
#include <algorithm>

#include "ir/catalog.hpp"
#include "unit/cpu/reference_bits.hpp"

namespace nnrun::conformance {
namespace {

/// Maps on earlier results, in place or not. Some read a shifted view, which is at another point.
Trial random_maps(int seed) {
  Draft draft("maps " + std::to_string(seed), seed % 2 == 0 ? Type::f32 : Type::f64);
  Rng& rng = draft.rng;
  const Shape shape{seed % 3 == 0 ? rng.between(2, 20) : 1,
                    rng.between(1, seed % 5 == 0 ? 1500 : 70)};
  const Extents roomy{{Axis::m, shape.m}, {Axis::n, shape.n + 1}};
  const Fill fill = seed % 4 < 2 ? Fill::plain : Fill::any_bits;
  std::vector<Operand> inputs{draft.input(roomy, Layout::dense, fill),
                              draft.input(roomy, Layout::padded, fill)};
  std::vector<Operand> values{draft.input({}),
                              draft.input({{Axis::m, shape.m}}),
                              draft.input({{Axis::n, shape.n}}),
                              draft.input(roomy, Layout::transposed),
                              draft.number(0),
                              draft.number(1)};
  const auto any_of = [&](const std::vector<Operand>& all) {
    return all[rng.between(0, std::ssize(all) - 1)];
  };
  for (int64_t count = rng.between(1, 60); count > 0; --count) {
    const auto function =
        static_cast<uint32_t>(rng.between(NNRUN_NEGATE, NNRUN_FUNCTION_COUNT - 1));
    if (!function_info(function).takes_reals) continue;
    const Operand written = any_of(inputs);
    const int64_t kind = rng.between(0, 5);
    const Operand out = kind == 0 ? written
                                  : (kind == 1 ? draft.output(extents_of(shape))
                                               : draft.local(draft.type, extents_of(shape)));
    std::array<Operand, 3> in;
    for (Operand& it : std::span(in).first(function_info(function).arity)) {
      it = rng.between(0, 3) > 0 ? any_of(values)
                                 : any_of(inputs).at(kind > 0 ? rng.between(0, 1) : 0);
    }
    draft.program().map(function, shape, out, {in[0], in[1], in[2]});
    if (kind > 0) values.push_back(out);
  }
  // Many values then wait at once, and don't fit the registers.
  const Operand total = draft.input(extents_of(shape));
  for (const Operand& value : values) draft.program().map(NNRUN_MAX, shape, total, {total, value});
  return draft.trial;
}

TEST(Fusion, GivesTheBitsOfAnyMaps) {
  for (int seed = 0; seed < 200; ++seed) expect_reference_bits(random_maps(seed));
}

TEST(Fusion, MakesOneKernelOfAnUpdateInAnyOrder) {
  if (!generates_kernels()) GTEST_SKIP() << "this target has no generated kernels";
  for (const bool squares_first : {false, true}) {
    Draft draft("update", Type::f32);
    const Shape shape{1, 1000};
    const Extents all = extents_of(shape);
    const auto map = [&](uint32_t function, Operand out, std::initializer_list<Operand> in) {
      if (out.buffer == NNRUN_UNUSED) out = draft.local(Type::f32, all);
      draft.program().map(function, shape, out, in);
      return out;
    };
    const Operand gradient = draft.input(all), mean = draft.input(all), squares = draft.input(all);
    const Operand weights = draft.input(all), beta = draft.input({});
    if (!squares_first) map(NNRUN_FMA, mean, {mean, beta, gradient});
    map(NNRUN_FMA, squares, {gradient, gradient, map(NNRUN_MULTIPLY, {}, {squares, beta})});
    const Operand spread = map(NNRUN_SQRT, {}, {squares});
    if (squares_first) map(NNRUN_FMA, mean, {mean, beta, gradient});
    map(NNRUN_SUBTRACT, weights, {weights, map(NNRUN_DIVIDE, {}, {mean, spread})});
    EXPECT_EQ(printed("kernels", draft.trial),
              "kernel 1x1000: products 0, loads 5, stores 3, operations 6\n");
  }
}

/// Numbers that are kept or dropped at random. The draws are results too, if `shows_draws`.
Trial dropped_at_random(Type type, Shape shape, const Operand& counting, bool shows_draws) {
  Draft draft("dropout", type);
  Program& program = draft.program();
  const Extents all = extents_of(shape);
  const auto words = [&](const Extents& extents) {
    return draft.bound(Type::i32, extents, Fill::any_bits, Layout::dense);
  };
  const Operand unit = draft.local(Type::i32, all), is_less = draft.local(Type::i32, all);
  const Operand draw = shows_draws ? words(all) : draft.local(Type::i32, all);
  const Operand mask = draft.local(type, all);
  program.iota(shape, unit, counting);
  program.map(NNRUN_RANDOM, shape, draw, {words({}), words({{Axis::m, shape.m}}), unit});
  program.map(NNRUN_LESS, shape, is_less, {draw, words({})});
  program.map(NNRUN_CONVERT, shape, mask, {is_less});
  program.map(NNRUN_SELECT, shape, draft.output(all), {mask, draft.number(0), draft.input(all)});
  if (shows_draws) program.map(NNRUN_CONVERT, shape, draft.output(all), {draw});
  return draft.trial;
}

TEST(Fusion, GivesTheBitsOfRandomMasks) {
  const Operand by_unit = Operand().along(Axis::n);
  for (const Type type : {Type::f32, Type::f64}) {
    for (const Shape shape : {Shape{1, 1}, Shape{1, 37}, Shape{9, 64}, Shape{40, 3}}) {
      for (const Operand& counting : {by_unit, by_unit.along(Axis::m, 100), by_unit.at(16'350),
                                      by_unit.at(-2), Operand().along(Axis::n, 3)}) {
        expect_reference_bits(dropped_at_random(type, shape, counting, false));
        expect_reference_bits(dropped_at_random(type, shape, counting, true));
      }
    }
  }
}

TEST(Fusion, MakesOneKernelOfARandomMask) {
  if (!generates_kernels()) GTEST_SKIP() << "this target has no generated kernels";
  const Trial trial = dropped_at_random(Type::f32, {1, 64}, Operand().along(Axis::n), false);
  EXPECT_EQ(std::ranges::count(printed("kernels", trial), '\n'), 1);
}

TEST(Fusion, TakesAnyActivationIntoItsProduct) {
  if (!generates_kernels()) GTEST_SKIP() << "this target has no generated kernels";
  Draft draft("layer", Type::f32);
  Program& program = draft.program();
  const Shape line{1, 24};
  const Extent units{Axis::n, line.n};
  program.loop(32, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand x = draft.local(Type::f32, {units}), y = draft.local(Type::f32, {units});
    const Operand z = draft.local(Type::f32, {units});
    program.map(NNRUN_COPY, line, x, {draft.input({{row, 32}, units})});
    program.matmul(line, {line.n, 256}, y, along(x, Axis::k),
                   draft.input({{Axis::k, line.n}, units}));
    program.map(NNRUN_ABS, line, z, {y});
    program.map(NNRUN_ADD, line, z, {z, draft.number(1)});
    program.map(NNRUN_DIVIDE, line, draft.output({units, {row, 32}}), {y, z});
  });
  EXPECT_EQ(printed("kernels", draft.trial),
            "kernel 24x32: products 1, loads 1, stores 1, operations 3\n");
  expect_reference_bits(draft.trial);
}

}  // namespace
}  // namespace nnrun::conformance
