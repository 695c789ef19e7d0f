// Seeded random programs, shaped like training: rows, sequences, members and steps.
#include <fmt/format.h>

#include <cmath>

#include "conformance/random_moves.hpp"
#include "conformance/suite.hpp"

namespace nnrun::conformance {
namespace {

/// Loops stop nesting here, and a loop leaves at least this much room for its body.
constexpr size_t most_loops = 4;
constexpr int64_t least_room = 12;

std::vector<Layer> write_body(Scope& scope, int64_t moves);

void first_value(Scope& scope) {
  if (scope.rng().chance(0.3)) return gather_rows(scope);
  const int64_t width = scope.size(scope.room());
  const bool has_rows = scope.loops().empty() || scope.strays(0.3);
  scope.keep(scope.data({has_rows ? scope.size(scope.room() / width) : 1, width}));
}

/// Often the row count of an earlier value, so that the loop can step through that.
int64_t loop_count(const Scope& scope, int64_t most) {
  most = std::min(most, scope.room() / least_room);
  const int64_t rows = scope.pick().shape.m;
  return rows > 1 && rows <= most && scope.rng().chance(0.5) ? rows : scope.size(most);
}

/// Stores a row for each iteration, for the scope outside to go on with.
Value collect_rows(const Scope& outer, const Scope& inner) {
  const auto [axis, count] = inner.loops().back();
  const Value row = inner.pick().row(0);
  const Value rows = outer.blank({count, row.shape.n});
  inner.program().map(NNRUN_COPY, row.shape, rows.row_along(axis, count, inner.strays(0.3)).view,
                      {row.view});
  return rows;
}

/// A sum across a loop, planned while its terms are at hand and written at the loop's end.
struct Gradient {
  Value sum;
  Operand a;
  Operand b;  ///< Unused by a plain sum.
  Value weights;
};

std::vector<Gradient> backward_pass(const Scope& outer, Scope& rows, std::vector<Layer> layers) {
  std::vector<Gradient> gradients;
  for (; !layers.empty(); layers.pop_back()) {
    const auto& [input, weights] = layers.back();
    const Shape shape{1, weights.shape.n};
    const Operand pushed = rows.partner(shape).view;
    const Value delta = rows.map(NNRUN_MULTIPLY, shape, {pushed, rows.partner(shape).view});
    if (rows.rng().chance(0.7)) rows.keep(multiply(rows, delta, weights.transposed()));
    gradients.push_back(
        {outer.blank(weights.shape), input.row(0).transposed().view, delta.view, weights});
    if (rows.rng().chance(0.5)) gradients.push_back({outer.blank(shape), delta.view});
  }
  const Value loss = rows.pick();
  gradients.push_back({outer.blank(loss.shape), loss.view});
  return gradients;
}

void sum_across(const Scope& rows, const std::vector<Gradient>& gradients) {
  const int64_t count = rows.loops().back().count;
  const int64_t usual_block = rows.block(count);
  for (const Gradient& gradient : gradients) {
    Terms terms{count, rows.strays(0.3) ? rows.block(count) : usual_block, true};
    if (rows.strays(0.2)) {
      terms = {count, count, true, rows.parameters(gradient.sum.shape, 1, 0).view};
    }
    if (gradient.b.buffer == NNRUN_UNUSED) {
      rows.program().reduce(rows.strays(0.2) ? NNRUN_MAX : NNRUN_ADD, gradient.sum.shape, terms,
                            gradient.sum.view, gradient.a);
    } else {
      rows.program().matmul(gradient.sum.shape, terms, gradient.sum.view, gradient.a, gradient.b);
    }
  }
}

void update(Scope& scope, const Gradient& gradient, int64_t rows) {
  const Value mean = scope.scaled(gradient.sum, 1 / static_cast<double>(rows));
  const auto& [weights, shape, writable] = gradient.weights;
  if (weights.buffer == NNRUN_UNUSED) return scope.keep(mean);
  const Value step = scope.rng().chance(0.5) ? mean : scope.map(NNRUN_TANH, shape, {mean.view});
  scope.program().map(NNRUN_FMA, shape, weights, {step.view, scope.draft().number(-0.02), weights});
}

void independent_loop(Scope& scope, int64_t moves) {
  const int64_t count = loop_count(scope, scope.rng().chance(0.25) ? 5 : 300);
  std::vector<Gradient> gradients;
  scope.program().loop(count, NNRUN_INDEPENDENT, [&](Axis axis) {
    Scope rows = scope.enter(axis, count, NNRUN_INDEPENDENT);
    first_value(rows);
    const std::vector<Layer> layers = write_body(rows, moves);
    if (scope.rng().chance(0.75)) gradients = backward_pass(scope, rows, layers);
    if (scope.rng().chance(0.4)) scope.keep(collect_rows(scope, rows));
    rows.show_leftovers();
    sum_across(rows, gradients);
  });
  for (const Gradient& gradient : gradients) update(scope, gradient, count);
}

void sequential_loop(Scope& scope, int64_t moves) {
  const int64_t count = loop_count(scope, scope.rng().chance(0.5) ? 4 : 40);
  const Shape shape{1, scope.size(scope.room() / count)};
  const Value state = scope.map(NNRUN_COPY, shape, {scope.partner(shape).view});
  scope.program().loop(count, 0, [&](Axis axis) {
    Scope step = scope.enter(axis, count, 0);
    first_value(step);
    step.keep({state.view, shape});
    write_body(step, moves);
    const Value next = step.map(NNRUN_ADD, shape, {step.partner(shape).view, state.view});
    step.program().map(NNRUN_TANH, shape, state.view, {next.view});
    if (scope.rng().chance(0.5)) scope.keep(collect_rows(scope, step));
    step.show_leftovers();
  });
  scope.keep(state);
}

/// A recurrent layer that stores its states, then goes back through them to sum a gradient.
void scan(Scope& scope) {
  const int64_t steps = loop_count(scope, 40);
  const auto fitting =
      static_cast<int64_t>(std::sqrt(std::min(scope.product_room() / steps, scope.room())));
  const Shape line{1, scope.size(std::min(scope.room() / steps, fitting))};
  const Shape square{line.n, line.n};
  const Value weights = scope.parameters(square, 1.5 / std::sqrt(static_cast<double>(line.n)), 0);
  const Value states = scope.blank({steps + 1, line.n});
  const int64_t next = states.view.stride[NNRUN_AXIS_M];
  scope.program().map(NNRUN_COPY, line, states.row(0).view, {scope.partner(line).view});
  scope.program().loop(steps, 0, [&](Axis time) {
    const Scope step = scope.enter(time, steps, 0);
    const Value before = states.row_along(time, steps, false);
    const Value sum =
        step.map(NNRUN_ADD, line, {multiply(step, before, weights).view, step.data(line).view});
    step.program().map(NNRUN_TANH, line, before.view.at(next), {sum.view});
  });
  const Value delta = scope.map(NNRUN_COPY, line, {states.row(steps).view});
  const Value gradient = scope.map(NNRUN_COPY, square, {scope.draft().number(0)});
  scope.program().loop(steps, 0, [&](Axis time) {
    const Scope step = scope.enter(time, steps, 0);
    const Value before = states.row_along(time, steps, true);
    step.program().matmul(square, {1, 1, false, gradient.view}, gradient.view,
                          before.transposed().view, delta.view);
    const Value back = multiply(step, delta, weights.transposed());
    step.program().map(
        NNRUN_FMA, line, delta.view,
        {step.map(NNRUN_TANH, line, {back.view}).view, before.view.at(next), before.view});
  });
  if (scope.rng().chance(0.5)) scope.keep(states);
  scope.keep(delta);
  scope.keep(scope.scaled(gradient, 1 / static_cast<double>(steps)));
}

std::vector<Layer> write_body(Scope& scope, int64_t moves) {
  std::vector<Layer> layers;
  while (moves > 0) {
    const bool may_nest = scope.loops().size() < most_loops && scope.room() >= 2 * least_room;
    const bool nests =
        may_nest && moves > 1 && scope.rng().chance(scope.loops().empty() ? 0.75 : 0.2);
    const int64_t spent = nests ? scope.rng().between((moves + 1) / 2, moves) : 1;
    moves -= spent;
    if (!nests && scope.rng().chance(0.4)) {
      layers.push_back(dense_layer(scope));
    } else if (!nests) {
      plain_move(scope);
    } else if (scope.rng().chance(scope.loops().empty() ? 0.75 : 0.4)) {
      independent_loop(scope, spent);
    } else if (scope.rng().chance(0.6)) {
      sequential_loop(scope, spent);
    } else {
      scan(scope);
    }
  }
  return layers;
}

/// Steps of training, perhaps for each of several members, run in pieces.
void ranged_steps(Scope& scope, int64_t moves) {
  constexpr int64_t steps = 5;
  scope.draft().trial.runs = {{0, 2}, {2, 3}, {1, 2}, {4, 9}};
  scope.program().loop(steps, NNRUN_RANGED, [&](Axis axis) {
    Scope step = scope.enter(axis, steps, NNRUN_RANGED);
    first_value(step);
    independent_loop(step, moves);
    write_body(step, 2);
    step.show_leftovers();
  });
}

void write_program(Draft& draft, bool small, bool ranged) {
  const bool heavy = !small && draft.rng.chance(0.3);
  const Style style{draft.rng.one_of({0.0, 0.0, 0.4, 1.0}), small ? 400 : (heavy ? 60'000 : 12'000),
                    small ? 4000 : (heavy ? 8'000'000 : 400'000)};
  const int64_t moves = draft.rng.between(3, small ? 5 : 10);
  Scope top(draft, style);
  first_value(top);
  if (!ranged) {
    write_body(top, moves);
  } else if (draft.rng.chance(0.5)) {
    ranged_steps(top, moves);
  } else {
    draft.program().loop(3, NNRUN_INDEPENDENT, [&](Axis axis) {
      Scope member = top.enter(axis, 3, NNRUN_INDEPENDENT);
      first_value(member);
      ranged_steps(member, moves);
    });
  }
  top.show_leftovers();
}

}  // namespace

void add_random_cases(Suite& suite) {
  const bool small = !suite.reaches(Level::standard);
  for (int pack = 0; pack < suite.by_level(6, 24, 600); ++pack) {
    const bool ranged = pack % 4 == 3;
    suite.begin_pack(fmt::format("random/{}-{}", suite.seed(), pack),
                     pack % 3 == 2 ? Type::f64 : Type::f32);
    // A program has one ranged loop at most, so those can't share.
    for (int member = 0; member < (ranged ? 1 : suite.by_level(2, 4, 4)); ++member) {
      suite.add(std::to_string(member), [=](Draft& draft) { write_program(draft, small, ranged); });
    }
  }
}

}  // namespace nnrun::conformance
