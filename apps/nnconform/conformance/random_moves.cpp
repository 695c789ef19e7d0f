#include "conformance/random_moves.hpp"

#include <cmath>

namespace nnrun::conformance {
namespace {

double root(int64_t count) { return std::sqrt(static_cast<double>(count)); }

Operand integer(int64_t value) { return constant(Type::i32, static_cast<double>(value)); }

/// The same elements, with the stride along `from` moved to k.
Operand as_terms(const Value& value, Axis from) {
  return value.view.along(Axis::k, value.view.stride[from.index]).along(from, 0);
}

Value columns(const Value& value, int64_t first, int64_t count, int64_t step = 1) {
  const int64_t stride = value.view.stride[NNRUN_AXIS_N];
  return {value.view.at(first * stride).along(Axis::n, step * stride), {value.shape.m, count}};
}

Value activate(const Scope& scope, const Value& x) {
  const auto of = [&](uint32_t function, const Value& a) {
    return scope.map(function, a.shape, {a.view});
  };
  switch (scope.rng().between(0, 9)) {
    case 0: return of(NNRUN_SIGMOID, x);
    case 1: return scope.map(NNRUN_MAX, x.shape, {x.view, scope.draft().number(0)});
    case 2: return of(NNRUN_LOG1P, of(NNRUN_EXP, of(NNRUN_NEGATE, of(NNRUN_ABS, x))));
    case 3: return of(NNRUN_SQRT, of(NNRUN_ABS, x));
    case 4: return of(NNRUN_ERFC, x);
    case 5: return of(NNRUN_NEGATE, x);
    default: return of(NNRUN_TANH, x);
  }
}

void activation(Scope& scope) { scope.keep(activate(scope, scope.pick())); }

void arithmetic(Scope& scope) {
  const Value x = scope.pick();
  const Operand y = scope.partner(x.shape).view;
  const Operand z = scope.rng().chance(0.4) ? scope.draft().number(scope.rng().fraction() + 0.1)
                                            : scope.partner(x.shape).view;
  const auto of = [&](uint32_t function, std::initializer_list<Operand> inputs) {
    return scope.map(function, x.shape, inputs);
  };
  switch (scope.rng().between(0, 7)) {
    case 0: return scope.keep(of(NNRUN_FMA, {x.view, y, z}));
    case 1: return scope.keep(of(NNRUN_SELECT, {of(NNRUN_LESS, {y, z}).view, x.view, y}));
    case 2:
      return scope.keep(
          of(NNRUN_DIVIDE, {x.view, of(NNRUN_FMA, {y, y, scope.draft().number(1)}).view}));
    case 3: return scope.keep(of(NNRUN_ADD, {of(NNRUN_MULTIPLY, {x.view, y}).view, z}));
    case 4: return scope.keep(of(NNRUN_SUBTRACT, {z, x.view}));
    default:
      return scope.keep(
          of(scope.rng().one_of({NNRUN_ADD, NNRUN_MULTIPLY, NNRUN_MIN, NNRUN_MAX}), {x.view, z}));
  }
}

/// One result for each row, which repeats along n.
Value reduce_rows(const Scope& scope, uint32_t function, const Value& x) {
  Value result = scope.blank({x.shape.m, 1});
  result.view = result.view.along(Axis::n, 0);
  scope.program().reduce(function, result.shape, {x.shape.n, scope.block(x.shape.n)}, result.view,
                         as_terms(x, Axis::n));
  return result;
}

void softmax(Scope& scope) {
  const Value x = scope.pick();
  const Value shifted =
      scope.map(NNRUN_SUBTRACT, x.shape, {x.view, reduce_rows(scope, NNRUN_MAX, x).view});
  const Value powers = scope.map(NNRUN_EXP, x.shape, {shifted.view});
  const Value total = reduce_rows(scope, NNRUN_ADD, powers);
  scope.keep(scope.map(NNRUN_LOG, total.shape, {total.view}));
  scope.keep(scope.map(NNRUN_DIVIDE, x.shape, {powers.view, total.view}));
}

void centre(Scope& scope) {
  const Value picked = scope.pick();
  const Value x = picked.shape.m > 1 && scope.rng().chance(0.5) ? picked.transposed() : picked;
  const Value total = reduce_rows(scope, NNRUN_ADD, x);
  const Operand factor = scope.draft().number(-0.9 / static_cast<double>(x.shape.n));
  scope.keep(scope.map(NNRUN_FMA, x.shape, {total.view, factor, x.view}));
}

/// Integers that tell the iterations of the open loops apart.
Value counter(const Scope& scope, Shape shape, Operand pattern) {
  int64_t step = shape.m;
  for (size_t depth = scope.loops().size(); depth-- > 0;) {
    const auto [axis, count] = scope.loops()[depth];
    pattern = pattern.along(axis, step);
    step *= count;
  }
  const Value result = scope.blank(Type::i32, shape);
  scope.program().iota(shape, result.view, pattern);
  return result;
}

Value convert(const Scope& scope, Type type, const Value& x) {
  const Value result = scope.blank(type, x.shape);
  scope.program().map(NNRUN_CONVERT, x.shape, result.view, {x.view});
  return result;
}

void dropout(Scope& scope) {
  const Value x = scope.pick();
  const Operand row =
      counter(scope, {x.shape.m, 1}, Operand().along(Axis::m)).view.along(Axis::n, 0);
  const Value unit = scope.blank(Type::i32, {1, x.shape.n});
  scope.program().iota(unit.shape, unit.view, Operand().along(Axis::n));
  const Value bits =
      scope.map(NNRUN_RANDOM, x.shape, {integer(scope.rng().between(0, 999)), row, unit.view});
  const Value kept = scope.map(NNRUN_LESS, x.shape, {bits.view, integer(1 << 30)});
  const Value mask = convert(scope, scope.draft().type, kept);
  scope.keep(scope.map(NNRUN_SELECT, x.shape,
                       {mask.view, scope.scaled(x, 4.0 / 3).view, scope.draft().number(0)}));
}

void round_trip(Scope& scope) {
  const Value x = scope.pick();
  const Type narrow = scope.rng().one_of({Type::i32, Type::f32});
  const Value coarse = convert(scope, narrow, scope.scaled(x, 3));
  const Value back = convert(scope, scope.draft().type, coarse);
  scope.keep(scope.map(NNRUN_FMA, x.shape, {back.view, scope.draft().number(-0.1), x.view}));
}

/// Looks up, within a value, the columns that another value names.
void look_up(Scope& scope) {
  const Value table = scope.pick();
  const Value place = scope.map(NNRUN_ABS, table.shape, {scope.partner(table.shape).view});
  const Value index =
      convert(scope, Type::i32, scope.scaled(place, static_cast<double>(table.shape.n)));
  const Value result = scope.blank(table.shape);
  scope.program().gather(table.shape, result.view, as_terms(table, Axis::n), table.shape.n,
                         index.view);
  scope.keep(result);
}

void concatenate(Scope& scope) {
  const Value x = scope.pick();
  const Shape more{x.shape.m, scope.size(x.shape.n)};
  const Value other = scope.partner(more);
  const Value both = scope.blank({x.shape.m, x.shape.n + more.n});
  scope.program().map(NNRUN_COPY, x.shape, both.view, {x.view});
  scope.program().map(NNRUN_TANH, more, columns(both, x.shape.n, more.n).view, {other.view});
  scope.keep(both);
}

/// What was read must be read before this writes it, and what follows must see the write.
void overwrite(Scope& scope) {
  const Value target = scope.pick_writable();
  const Value push = scope.map(NNRUN_TANH, target.shape, {scope.partner(target.shape).view});
  scope.program().map(NNRUN_FMA, target.shape, target.view,
                      {target.view, scope.draft().number(-0.6), push.view});
  scope.keep(target);
}

/// A delay line: each element moves to its neighbour's place.
void shift(Scope& scope) {
  const Value line = scope.pick_writable();
  if (line.shape.n < 2) return;
  const int64_t count = line.shape.n - 1;
  const int64_t from = scope.rng().between(0, 1);
  const Value held =
      scope.map(NNRUN_COPY, {line.shape.m, count}, {columns(line, from, count).view});
  scope.program().map(NNRUN_COPY, held.shape, columns(line, 1 - from, count).view, {held.view});
  scope.keep(line);
}

/// One instruction reads and writes the same buffer, in halves or in alternate elements.
void fold(Scope& scope) {
  const Value x = scope.pick_writable();
  const int64_t half = x.shape.n / 2;
  if (half == 0) return;
  const int64_t step = scope.rng().between(1, 2);
  const Value to = columns(x, 0, half, step);
  const Value from = columns(x, step == 2 ? 1 : half, half, step);
  scope.program().map(NNRUN_FMA, to.shape, to.view,
                      {to.view, scope.draft().number(0.5), from.view});
  scope.keep(x);
}

/// A product of two computed values.
void mix(Scope& scope) {
  const Value x = scope.pick();
  const int64_t most = std::min({scope.room() / x.shape.m, scope.room() / x.shape.n, int64_t{40}});
  const Value other = scope.partner({x.shape.n, scope.size(most)});
  scope.keep(activate(scope, scope.scaled(multiply(scope, x, other), 0.5 / root(x.shape.n))));
}

}  // namespace

Value multiply(const Scope& scope, const Value& left, const Value& right) {
  const Shape shape{left.shape.m, right.shape.n};
  Terms terms{left.shape.n, scope.block(left.shape.n)};
  if (scope.rng().chance(0.3)) terms = {terms.count, terms.count, false, scope.partner(shape).view};
  const Value result = scope.blank(shape);
  scope.program().matmul(shape, terms, result.view, as_terms(left, Axis::n),
                         as_terms(right, Axis::m));
  return result;
}

Layer dense_layer(Scope& scope) {
  const Value x = scope.pick();
  const int64_t width = scope.size(
      std::min(scope.room() / x.shape.m, scope.product_room() / (x.shape.m * x.shape.n)));
  const size_t depth = scope.loops().empty() ? 0 : scope.loops().size() - 1;
  const double scale = 2 / root(x.shape.n);
  const Value weights = scope.rng().chance(0.5)
                            ? scope.parameters({x.shape.n, width}, scale, depth)
                            : scope.parameters({width, x.shape.n}, scale, depth).transposed();
  Value y = multiply(scope, x, weights);
  if (scope.rng().chance(0.6))
    y = scope.map(NNRUN_ADD, y.shape, {y.view, scope.partner(y.shape).view});
  scope.keep(scope.rng().chance(0.8) ? activate(scope, y) : y);
  return {x, weights};
}

void gather_rows(Scope& scope) {
  const Shape table_shape{scope.rng().between(1, 400), scope.size(scope.room())};
  const Value table = scope.parameters(table_shape, 1, 0);
  const int64_t rows = scope.loops().empty() ? scope.size(scope.room() / table_shape.n) : 1;
  const Value position = counter(scope, {rows, 1}, Operand().along(Axis::m));
  const Value index =
      scope.map(NNRUN_SHUFFLE, position.shape, {integer(7), position.view, integer(table_shape.m)});
  const Value result = scope.blank({rows, table_shape.n});
  scope.program().gather(result.shape, result.view, as_terms(table, Axis::m), table_shape.m,
                         index.view.along(Axis::n, 0));
  scope.keep(result);
}

void plain_move(Scope& scope) {
  using Move = void (*)(Scope&);
  if (scope.strays(0.5)) {
    return scope.rng().one_of<Move>({overwrite, overwrite, shift, fold, mix, look_up, round_trip})(
        scope);
  }
  scope.rng().one_of<Move>({arithmetic, arithmetic, arithmetic, arithmetic, activation, softmax,
                            centre, dropout, concatenate, overwrite})(scope);
}

}  // namespace nnrun::conformance
