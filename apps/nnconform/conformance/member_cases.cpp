// An ensemble's steps, with members enough that a backend may give each a core or a work-group.
#include <fmt/format.h>

#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

struct Crowd {
  int64_t members, rows, block, inputs, width;
};

Operand turned(const Operand& view, Axis from, Axis to) {
  return view.along(from, 0).along(to, view.stride[from.index]);
}

/// A row through two layers and back, then the sums across the rows. Returns those.
std::array<Operand, 3> write_crowd_row(Draft& draft, const Crowd& crowd, const Operand& x,
                                       const std::array<Operand, 3>& weights) {
  Program& program = draft.program();
  const Shape line{1, crowd.width};
  const auto times = [&](const Operand& vector, const Operand& matrix, int64_t terms) {
    const Operand product = draft.local(draft.type, {{Axis::n, crowd.width}});
    program.matmul(line, {terms, 256}, product, turned(vector, Axis::n, Axis::k), matrix);
    return product;
  };
  const auto& [first, second, bias] = weights;
  const Operand hidden = times(x, turned(first, Axis::m, Axis::k), crowd.inputs);
  program.map(NNRUN_ADD, line, hidden, {hidden, bias});
  const Operand error = times(hidden, turned(second, Axis::m, Axis::k), crowd.width);
  program.map(NNRUN_MIN, line, error, {error, draft.number(0.9)});
  const Operand slope =
      times(error, turned(turned(second, Axis::n, Axis::k), Axis::m, Axis::n), crowd.width);
  program.map(NNRUN_MULTIPLY, line, slope, {slope, hidden});

  const Terms across{crowd.rows, crowd.block, true};
  const auto outer = [&](const Operand& left, int64_t height, const Operand& right) {
    const Operand sum = draft.local(draft.type, extents_of({height, crowd.width}));
    program.matmul({height, crowd.width}, across, sum, turned(left, Axis::n, Axis::m), right);
    return sum;
  };
  const Operand total = draft.local(draft.type, {{Axis::n, crowd.width}});
  program.reduce(NNRUN_ADD, line, across, total, slope);
  return {outer(x, crowd.inputs, slope), outer(hidden, crowd.width, error), total};
}

void write_crowd(Draft& draft, const Crowd& crowd) {
  constexpr int64_t steps = 2;
  Program& program = draft.program();
  const std::array<Shape, 3> shapes{
      Shape{crowd.inputs, crowd.width}, {crowd.width, crowd.width}, {1, crowd.width}};
  program.loop(crowd.members, NNRUN_INDEPENDENT, [&](Axis member) {
    std::array<Operand, 3> weights, gradients;
    for (size_t tensor = 0; tensor < shapes.size(); ++tensor) {
      weights[tensor] = draft.input(
          {{member, crowd.members}, {Axis::m, shapes[tensor].m}, {Axis::n, crowd.width}});
    }
    weights[2] = weights[2].along(Axis::m, 0);
    program.loop(steps, NNRUN_RANGED, [&](Axis step) {
      program.loop(crowd.rows, NNRUN_INDEPENDENT, [&](Axis row) {
        const Operand x = draft.local(draft.type, {{Axis::n, crowd.inputs}});
        program.map(NNRUN_COPY, {1, crowd.inputs}, x,
                    {draft.input({{step, steps}, {row, crowd.rows}, {Axis::n, crowd.inputs}})});
        gradients = write_crowd_row(draft, crowd, x, weights);
      });
      for (size_t tensor = 0; tensor < shapes.size(); ++tensor) {
        program.map(NNRUN_FMA, shapes[tensor], weights[tensor],
                    {gradients[tensor], draft.number(-1e-4), weights[tensor]});
      }
    });
  });
}

}  // namespace

void add_member_cases(Suite& suite) {
  const auto add = [&](Type type, const Crowd& crowd) {
    suite.begin_pack(fmt::format("members/{}x{}x{}", crowd.members, crowd.rows, crowd.width), type);
    suite.add("steps", [=](Draft& draft) { write_crowd(draft, crowd); });
  };
  add(Type::f32, {3, 26, 8, 2, 7});
  if (!suite.reaches(Level::standard)) return;
  add(Type::f32, {96, 128, 32, 1, 32});
  add(Type::f32, {100, 101, 32, 5, 22});
  // One more than a large GPU has compute units, and some more.
  add(Type::f32, {133, 128, 32, 3, 32});
  if (suite.reaches(Level::thorough)) add(Type::f32, {141, 128, 32, 3, 39});
  add(Type::f64, {90, 128, 32, 4, 41});
}

}  // namespace nnrun::conformance
