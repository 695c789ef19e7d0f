#pragma once

#include <array>
#include <string>
#include <vector>

#include "gpu/ir/code.hpp"
#include "gpu/layout.hpp"
#include "sdk/tree.hpp"

// The IR of a program's operands and instructions.
namespace nnrun::gpu {

/// The variables that one piece of a kernel binds for another.
namespace var {
/// The coordinate along one of the ABI's axes.
const Expr& axis(int number);
inline const Expr &m = axis(NNRUN_AXIS_M), &n = axis(NNRUN_AXIS_N), &k = axis(NNRUN_AXIS_K);
/// These count from 0, within a work-group and within a fragment.
inline const Expr thread = Expr::variable("thread", {Scalar::i32});
inline const Expr group = Expr::variable("group", {Scalar::index});
/// Which of a thread's neighbouring points is meant.
inline const Expr lane = Expr::variable("own_lane", {Scalar::i32});
}  // namespace var

/// What stands for m, n and k.
struct Point {
  Expr m = var::m, n = var::n, k = var::k;
};

Scalar scalar_of(uint32_t type);
inline Scalar scalar_of(const Operand& operand) { return scalar_of(operand.type); }
inline int64_t bytes_of(const Operand& operand) {
  return static_cast<int64_t>(nnrun_type_size(operand.type));
}
inline Expr constant_of(const Operand& it) { return literal(scalar_of(it), it.constant); }
/// The start of a buffer. It lies in global memory, unless a fragment binds this.
Expr pointer_to(int buffer, uint32_t type);

/// How far the element is from the operand's first.
Expr distance_to(const Operand& operand, const Point& point = {});
Expr element_at(const Operand& operand, const Expr& distance);
inline Expr element(const Operand& operand, const Point& point = {}) {
  return element_at(operand, distance_to(operand, point));
}

/// Adds what the folds of a sum add to the distance of its a or b at a term.
Expr with_jumps(Expr distance, const Node& sum, int input, const Expr& term);
/// The element of a sum's a or b.
Expr term_element(const Node& sum, int input, const Point& point = {});

/// The shared memory from `offset` bytes on.
Expr shared_memory(Scalar scalar, int64_t offset = 0);

/// The result of a node that is no sum, given the values of those inputs that are no terms.
Expr result_of(const Node& node, const std::array<Expr, 3>& inputs, const Point& point = {});

/// Binds `axes`, fastest first, to the coordinates of the point with this number.
void locate(Code& code, Expr point, const std::vector<int>& axes, const sdk::Extents& extents);

/// `work` with the loop's variable `ahead` iterations on, or at the last one.
Code further_on(const Node& loop, int ahead, const Code& work);

/// Spreads workers over a grid that is `across` wide, in squares of this side. Shared memory serves
/// a quad to two threads at once if they lie in one square of four. Gives the row and the column.
std::array<Expr, 2> place_in_squares(Code& code, const Expr& worker, int64_t across, int64_t side);

}  // namespace nnrun::gpu
