// NNRUN_CHOLESKY, NNRUN_SOLVE and NNRUN_LOWER.
#include <fmt/format.h>

#include <cmath>

#include "conformance/suite.hpp"
#include "run/check/points.hpp"

namespace nnrun::conformance {
namespace {

/// A matrix over m and a second axis, for each member if there is a loop over them.
struct Square {
  Draft& draft;
  Operand view;
  Axis columns;

  void set(int64_t member, int64_t row, int64_t column, double value) const {
    Point point{row, 0, 0, member};
    point[columns.index] = column;
    draft.trial.contents[view.buffer].set(element_at(view, point), Element::of(draft.type, value));
  }
};

/// Writes `body` for each of `members`, or once and outside any loop if that is 0. It gets the
/// extent that tells the members apart.
void for_members(Draft& draft, int64_t members, const std::function<void(Extent)>& body) {
  if (members == 0) return body({Axis{NNRUN_AXIS_LOOP}, 1});
  draft.program().loop(members, NNRUN_INDEPENDENT, [&](Axis axis) { body({axis, members}); });
}

Extents within(Extent members, Extents extents) {
  if (members.count > 1) extents.insert(extents.begin(), members);
  return extents;
}

/// Its diagonal is large enough to keep it positive definite and its solutions modest. Above that
/// it has NaN, which spreads if a plugin masks by multiplying.
Square triangle(Draft& draft, Extent members, int64_t size, Axis columns, Layout layout) {
  const Square square{
      draft, draft.input(within(members, {{Axis::m, size}, {columns, size}}), layout), columns};
  for (int64_t member = 0; member < members.count; ++member) {
    for (int64_t row = 0; row < size; ++row) {
      square.set(member, row, row, 2 * std::sqrt(size) + 1 + draft.rng.fraction());
      for (int64_t column = row + 1; column < size; ++column) square.set(member, row, column, NAN);
    }
  }
  return square;
}

struct Triangular {
  int64_t size;
  int64_t sides = 0;  ///< Right-hand ones, of a solve.
  Layout a = Layout::dense;
  Layout b = Layout::dense;  ///< Also the result's.
  int64_t members = 0;

  std::string name() const {
    std::string text = sides == 0 ? fmt::format("{}", size) : fmt::format("{}x{}", size, sides);
    if (a != Layout::dense || b != Layout::dense) text += {'-', letter_of(a), letter_of(b)};
    return members == 0 ? text : fmt::format("{}-{}-members", text, members);
  }
};

/// Changes the last member's matrix: `(matrix, member)`.
using Spoiler = std::function<void(const Square&, int64_t)>;

void add_cholesky(Suite& suite, const Triangular& it, const std::string& flavour = "",
                  const Spoiler& spoil = nullptr) {
  suite.add("cholesky-" + flavour + it.name(), [=](Draft& draft) {
    for_members(draft, it.members, [&](Extent members) {
      const Square a = triangle(draft, members, it.size, Axis::n, it.a);
      if (spoil) spoil(a, members.count - 1);
      const Operand out = draft.output(within(members, extents_of({it.size, it.size})), it.b);
      draft.program().cholesky(it.size, out, a.view);
    });
  });
}

void add_solve(Suite& suite, const Triangular& it, const std::string& flavour = "",
               const Spoiler& spoil = nullptr) {
  suite.add("solve-" + flavour + it.name(), [=](Draft& draft) {
    for_members(draft, it.members, [&](Extent members) {
      const Square a = triangle(draft, members, it.size, Axis::k, it.a);
      if (spoil) spoil(a, members.count - 1);
      const Extents sides = within(members, extents_of({it.size, it.sides}));
      const Operand b = draft.input(sides, it.b);
      draft.program().solve({it.size, it.sides}, draft.output(sides, it.b), a.view, b);
    });
  });
}

Spoiler entry(int64_t row, int64_t column, double value) {
  return [=](const Square& a, int64_t member) { a.set(member, row, column, value); };
}

/// What a step of Levenberg-Marquardt does: a product in slabs, damping, a factorization in a local
/// buffer, and a substitution in each direction.
void write_normal_equations(Draft& draft, Extent members, int64_t size, int64_t rows) {
  Program& program = draft.program();
  const Shape lower{size, size, true};
  const Extents square = extents_of(lower);
  const Operand normal = draft.local(draft.type, square);
  program.map(NNRUN_COPY, lower, normal, {draft.number(0)});
  program.loop(2, 0, [&](Axis slab) {
    program.loop(rows, NNRUN_INDEPENDENT, [&](Axis row) {
      const Operand slopes = draft.local(draft.type, {{Axis::n, size}});
      program.map(NNRUN_TANH, {1, size}, slopes,
                  {draft.input(within(members, {{slab, 2}, {row, rows}, {Axis::n, size}}))});
      program.matmul(lower, {rows, rows, true, normal}, normal,
                     slopes.along(Axis::n, 0).along(Axis::m), slopes);
    });
  });
  const Operand diagonal = normal.along(Axis::m, 0).along(Axis::n, size + 1);
  program.map(NNRUN_ADD, {1, size}, diagonal, {diagonal, draft.number(0.5)});
  const Operand factor = draft.local(draft.type, square).along(Axis::n, 0);
  program.cholesky(size, factor.along(Axis::n), normal);
  const Extents column = within(members, {{Axis::m, size}});
  const Operand half_way = draft.local(draft.type, {{Axis::m, size}});
  program.solve({size, 1}, half_way, factor.along(Axis::k), draft.input(column));
  const auto upwards = [&](const Operand& it) { return it.at(size - 1).along(Axis::m, -1); };
  program.solve({size, 1}, upwards(draft.output(column)),
                factor.at(size * size - 1).along(Axis::m, -1).along(Axis::k, -size),
                upwards(half_way));
}

void add_normal_equations(Suite& suite, int64_t size, int64_t rows, int64_t members = 0) {
  const Triangular it{.size = size, .members = members};
  suite.add("normal-equations-" + it.name(), [=](Draft& draft) {
    for_members(draft, members,
                [&](Extent extent) { write_normal_equations(draft, extent, size, rows); });
  });
}

struct LowerSum {
  int64_t m, n, k, block;
  bool across = false;
  bool continues = false;
  Layout out = Layout::dense;
  int64_t members = 0;
};

/// A lower product with a lower map behind it, and a lower map of its own.
void write_lower(Draft& draft, Extent members, const LowerSum& sum) {
  Program& program = draft.program();
  const Shape shape{sum.m, sum.n, true};
  const Extents all = within(members, extents_of(shape));
  const Operand product = draft.input(all, sum.out, sum.continues ? Fill::plain : Fill::poisoned);
  const auto multiply = [&](Axis axis) {
    const Operand a = draft.input(within(members, {{axis, sum.k}, {Axis::m, sum.m}}));
    const Operand b = draft.input({{axis, sum.k}, {Axis::n, sum.n}});
    program.matmul(shape, {sum.k, sum.block, sum.across, sum.continues ? product : Operand()},
                   product, a, b);
  };
  sum.across ? program.loop(sum.k, NNRUN_INDEPENDENT, multiply) : multiply(Axis::k);
  const Operand scales = draft.input({{Axis::m, sum.m}});
  program.map(NNRUN_MULTIPLY, shape, draft.output(all, sum.out), {product, scales});
  const Operand terms = draft.input({{Axis::k, 3}, {Axis::m, sum.m}, {Axis::n, sum.n}});
  program.reduce(NNRUN_ADD, shape, {3, 2}, draft.output(all), terms);
}

void add_lower(Suite& suite, const LowerSum& sum) {
  std::string name = fmt::format("lower-{}x{}x{}-by-{}", sum.m, sum.n, sum.k, sum.block);
  if (sum.across) name += "-across";
  if (sum.continues) name += "-in-place";
  if (sum.out != Layout::dense) name += {'-', letter_of(sum.out)};
  if (sum.members != 0) name += fmt::format("-{}-members", sum.members);
  suite.add(name, [=](Draft& draft) {
    for_members(draft, sum.members, [&](Extent members) { write_lower(draft, members, sum); });
  });
}

void add_small_matrices(Suite& suite) {
  using enum Layout;
  add_cholesky(suite, {5});
  add_cholesky(suite, {9, 0, transposed, padded, 3}, "negative-pivot-", entry(4, 4, -1));
  add_solve(suite, {7, 3});
  add_solve(suite, {9, 1, reversed, reversed, 3});
  add_lower(suite, {9, 9, 7, 4});
  add_normal_equations(suite, 11, 5);
  if (!suite.reaches(Level::standard)) return;
  for (const int64_t size : {0, 1, 32, 33}) add_cholesky(suite, {size});
  add_cholesky(suite, {17, 0, reversed, spaced});
  add_cholesky(suite, {3}, "zero-pivot-", entry(0, 0, 0));
  add_cholesky(suite, {6}, "nan-", entry(3, 1, NAN));
  add_cholesky(suite, {6}, "infinite-pivot-", entry(2, 2, INFINITY));
  add_solve(suite, {0, 3});
  add_solve(suite, {1, 1});
  add_solve(suite, {33, 19, transposed, transposed});
  add_solve(suite, {6, 5, spaced, padded}, "singular-", entry(3, 3, 0));
  add_lower(suite, {19, 7, 40, 8, true});
  add_lower(suite, {7, 19, 5, 5, false, true, transposed, 3});
  add_normal_equations(suite, 20, 33, 3);
}

/// Sizes beside those of likely blocks.
void add_large_matrices(Suite& suite) {
  using enum Layout;
  for (const int64_t size : {49, 64, 129}) add_cholesky(suite, {size});
  add_cholesky(suite, {97, 0, reversed, transposed});
  add_cholesky(suite, {301, 0, padded, shifted});
  add_cholesky(suite, {70, 0, dense, dense, 5}, "negative-pivot-", entry(66, 66, -1));
  add_cholesky(suite, {140}, "nan-", entry(100, 31, NAN));
  add_solve(suite, {301, 1});
  add_solve(suite, {257, 1, transposed, reversed});
  add_solve(suite, {130, 203});
  add_solve(suite, {97, 70, reversed, transposed});
  add_solve(suite, {65, 2, dense, dense, 5}, "singular-", entry(60, 60, 0));
  add_lower(suite, {290, 290, 70, 32});
  add_lower(suite, {53, 53, 450, 100, false, false, padded, 2});
  add_lower(suite, {261, 261, 280, 280, true, true});
  add_lower(suite, {300, 135, 9, 9, false, true, transposed});
  add_lower(suite, {135, 140, 70, 16, true, false, padded, 2});
  add_normal_equations(suite, 150, 90, 2);
  if (!suite.reaches(Level::thorough)) return;
  add_normal_equations(suite, 1100, 150);
  add_solve(suite, {520, 520, transposed});
}

}  // namespace

void add_matrix_cases(Suite& suite) {
  for (const Type type : {Type::f32, Type::f64}) {
    suite.begin_pack("matrix", type);
    add_small_matrices(suite);
    if (!suite.reaches(Level::standard)) continue;
    suite.begin_group("large-matrix");
    add_large_matrices(suite);
  }
}

}  // namespace nnrun::conformance
