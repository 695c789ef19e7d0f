// NNRUN_FAST_MATH frees the bits, but not the size of the errors.
#include <fmt/format.h>

#include <cmath>

#include "conformance/suite.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

/// Two f32 factors cut to 10 bits each, as tensor cores cut them.
double fast_tolerance(Type type) { return type == Type::f32 ? 0x1p-9 : 0x1p-40; }

/// Each result is held against the size of its terms, and all together against their own.
Result check_fast_product(const Bench& bench, Type type, Layout left, Layout right) {
  constexpr int64_t sample_every = 61;
  // Libraries take over only where a product is large.
  const int64_t side = bench.device.info().kind == NNRUN_DEVICE_GPU ? 640 : 72;
  const Shape shape{side, side + 8};
  const int64_t terms = side - 16;
  Draft draft("fast product", type);
  const Operand a = draft.input({{Axis::m, shape.m}, {Axis::k, terms}}, left);
  const Operand b = draft.input({{Axis::k, terms}, {Axis::n, shape.n}}, right);
  const Operand product = draft.local(type, extents_of(shape)),
                out = draft.output(extents_of(shape));
  draft.program().matmul(shape, {terms, 256}, product, a, b);
  draft.program().map(NNRUN_NEGATE, shape, out, {product});
  draft.program().set_flags(NNRUN_FAST_MATH);
  const Outcome outcome = execute(bench.device, draft.trial);
  if (outcome.breaches[out.buffer]) return {Verdict::failed, "it wrote outside the result"};

  const auto value = [&](const Operand& view, const Point& point) {
    return outcome.contents[view.buffer][element_at(view, point)].value();
  };
  double squared_errors = 0, squared_results = 0;
  for (int64_t place = shape.m * shape.n - 1; place >= 0; place -= sample_every) {
    Point point{place / shape.n, place % shape.n};
    const double got = -value(out, point);
    double exact = 0, size = 0;
    for (int64_t& k = point[NNRUN_AXIS_K]; k < terms; ++k) {
      const double term = value(a, point) * value(b, point);
      exact += term;
      size += std::abs(term);
    }
    if (!(std::abs(got - exact) <= fast_tolerance(type) * size)) {
      return {Verdict::failed,
              fmt::format("result {} is {}, and should be near {}", place, got, exact)};
    }
    squared_errors += (got - exact) * (got - exact);
    squared_results += exact * exact;
  }
  const double error = std::sqrt(squared_errors / squared_results);
  const std::string text =
      fmt::format("the relative error is {:.2g}, and may be {:.2g}", error, fast_tolerance(type));
  return error <= fast_tolerance(type) ? Result{Verdict::passed} : Result{Verdict::failed, text};
}

Result check_fast_functions(const Bench& bench, Type type) {
  constexpr Shape samples{1, 2000};
  Draft draft("fast functions", type);
  const Operand x = draft.bound(type, extents_of(samples), Fill::plain, Layout::dense, 4);
  const Operand magnitude = draft.local(type, extents_of(samples));
  draft.program().map(NNRUN_ABS, samples, magnitude, {x});
  std::vector<Operand> results;
  for (const uint32_t function :
       {NNRUN_SQRT, NNRUN_LOG, NNRUN_LOG1P, NNRUN_EXP, NNRUN_TANH, NNRUN_SIGMOID, NNRUN_ERFC}) {
    const bool takes_negatives =
        function != NNRUN_SQRT && function != NNRUN_LOG && function != NNRUN_LOG1P;
    draft.program().map(function, samples, results.emplace_back(draft.output(extents_of(samples))),
                        {takes_negatives ? x : magnitude});
  }
  const Outcome expected = execute(bench.reference, draft.trial);
  draft.program().set_flags(NNRUN_FAST_MATH);
  const Outcome actual = execute(bench.device, draft.trial);
  for (const Operand& result : results) {
    for (int64_t place = 0; place < samples.n; ++place) {
      const double exact = expected.contents[result.buffer][place].value(),
                   got = actual.contents[result.buffer][place].value();
      if (std::abs(got - exact) <= fast_tolerance(type) * std::max(std::abs(exact), 1.0)) continue;
      return {Verdict::failed,
              fmt::format("element {} of b{} is {}, and should be near {}", place, result.buffer,
                          got, exact),
              draft.trial.text()};
    }
  }
  return {Verdict::passed};
}

}  // namespace

void add_fast_math_cases(Suite& suite) {
  using enum Layout;
  const auto add_product = [&](Type type, Layout left, Layout right) {
    suite.add_check(
        fmt::format("fast/{}/product-{}{}", name_of(type), letter_of(left), letter_of(right)), type,
        [=](const Bench& bench) { return check_fast_product(bench, type, left, right); });
  };
  add_product(Type::f32, dense, dense);
  if (!suite.reaches(Level::standard)) return;
  add_product(Type::f32, transposed, dense);
  add_product(Type::f32, dense, transposed);
  add_product(Type::f32, padded, shifted);
  add_product(Type::f64, dense, dense);
  for (const Type type : {Type::f32, Type::f64}) {
    suite.add_check(fmt::format("fast/{}/functions", name_of(type)), type,
                    [=](const Bench& bench) { return check_fast_functions(bench, type); });
  }
}

}  // namespace nnrun::conformance
