// Runs of instructions that differ in one detail from those that a backend is likely to fuse.

#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

Operand mapped(Draft& draft, uint32_t function, int64_t count,
               std::initializer_list<Operand> inputs) {
  const Operand result = draft.local(draft.type, {{Axis::n, count}});
  draft.program().map(function, {1, count}, result, inputs);
  return result;
}

/// gradient * (1 - left * right), which is tanh's slope if both are the activation.
Operand sloped(Draft& draft, int64_t count, const Operand& gradient, const Operand& left,
               const Operand& right) {
  const Operand negated = mapped(draft, NNRUN_NEGATE, count, {left});
  const Operand slope = mapped(draft, NNRUN_FMA, count, {negated, right, draft.number(1)});
  return mapped(draft, NNRUN_MULTIPLY, count, {gradient, slope});
}

void write_slope_of_two_factors(Draft& draft) {
  constexpr int64_t count = 67;
  const Extents line{{Axis::n, count}};
  const Operand x = draft.input({{Axis::n, count + 1}});
  for (const auto& [left, right] : {std::pair{x, x.at(1)},
                                    {x, draft.number(0.3)},
                                    {draft.number(0.3), draft.number(0.7)},
                                    {draft.number(0.3), draft.number(0.3)}}) {
    const Operand delta = sloped(draft, count, draft.input(line), left, right);
    draft.program().map(NNRUN_COPY, {1, count}, draft.output(line), {delta});
  }
}

/// A layer's backward pass, through only the first of its units.
void write_slope_of_some_units(Draft& draft) {
  constexpr int64_t rows = 70, units = 64, used = 21, outputs = 9;
  Program& program = draft.program();
  program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
    const Operand hidden =
        mapped(draft, NNRUN_TANH, units, {draft.input({{row, rows}, {Axis::n, units}})});
    const Operand gradient = draft.local(draft.type, {{Axis::n, used}});
    program.matmul({1, used}, {outputs, 256}, gradient,
                   draft.input({{row, rows}, {Axis::k, outputs}}),
                   draft.input({{Axis::n, used}, {Axis::k, outputs}}));
    const Operand delta = sloped(draft, used, gradient, hidden, hidden);
    program.reduce(NNRUN_ADD, {1, used}, {rows, 32, true}, draft.output({{Axis::n, used}}), delta);
  });
}

/// An optimizer's fading sum, which here leaves the old one as it was.
void write_moment_stored_elsewhere(Draft& draft) {
  constexpr int64_t count = 67;
  const Extents line{{Axis::n, count}};
  const Operand sum =
      mapped(draft, NNRUN_FMA, count, {draft.input(line), draft.number(0.9), draft.input(line)});
  const Operand size = mapped(draft, NNRUN_ABS, count, {sum});
  const Operand is_small = mapped(draft, NNRUN_LESS, count, {size, draft.number(0.25)});
  draft.program().map(NNRUN_SELECT, {1, count}, draft.output(line),
                      {is_small, draft.number(0), sum});
}

}  // namespace

void add_lookalike_cases(Suite& suite) {
  suite.add("slope-of-two-factors", write_slope_of_two_factors);
  suite.add("slope-of-some-units", write_slope_of_some_units);
  suite.add("moment-stored-elsewhere", write_moment_stored_elsewhere);
}

}  // namespace nnrun::conformance
