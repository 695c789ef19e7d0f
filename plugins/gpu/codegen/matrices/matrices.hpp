#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/fragment.hpp"

namespace nnrun::gpu {

/// A factorization or a solve, in tiles of `side` pivots.
struct MatrixTask {
  const sdk::Group& group;
  const Node& node;
  const Target& target;
  int64_t side;

  Scalar scalar() const { return scalar_of(node.out); }
  int64_t tiles() const { return sdk::divide_up(node.m, side); }
  int64_t matrices() const { return sdk::volume(group.extents); }
  int64_t unroll() const { return target.unrolls ? side : 1; }
  /// For places past the edge, on which nothing inside depends.
  Expr clamped(const Expr& place) const { return least(place, node.m - 1); }

  Expr given(const Expr& m, const Expr& n) const {
    return element(node.in[node.opcode == NNRUN_SOLVE ? 1 : 0], {m, n});
  }
  Expr result(const Expr& m, const Expr& n) const { return element(node.out, {m, n}); }
  /// What is left of the matrix. It lies apart from the result, where nothing finished overwrites
  /// it.
  Expr rest(const Expr& m, const Expr& n) const { return element(group.scratch.front(), {m, n}); }
  Expr triangle(const Expr& m, const Expr& k) const {
    return element(node.in[0], {.m = m, .k = k});
  }
  /// NaN unless the square is above 0.
  Expr root_of(const Expr& square) const;

  void locate_matrix(Code& code, const Expr& number) const {
    locate(code, number, moving_axes(group.extents), group.extents);
  }
};

/// Takes a times b out of a place.
inline void subtract_product(Code& code, const Expr& place, const Expr& a, const Expr& b) {
  code.set(place, fma(-a, b, place));
}

// A launch for each panel of pivots.
Fragment write_cholesky(const MatrixTask& task);
Fragment write_solve(const MatrixTask& task);
// One launch, in which work-groups wait for each other.
Fragment write_cholesky_dataflow(const MatrixTask& task);
Fragment write_solve_dataflow(const MatrixTask& task);

}  // namespace nnrun::gpu
