#pragma once

#include <array>
#include <cstdint>

#include "ir/nesting.hpp"

namespace nnrun::conformance {

/// An index along each axis.
using Point = std::array<int64_t, NNRUN_AXIS_COUNT>;

inline int64_t element_at(const nnrun_operand& operand, const Point& point) {
  int64_t element = operand.offset;
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) element += operand.stride[axis] * point[axis];
  return element;
}

/// Whether an instruction leaves its results above the diagonal undefined.
inline bool is_lower(const nnrun_instruction& instruction) {
  return has_flag(instruction, NNRUN_LOWER) || instruction.opcode == NNRUN_CHOLESKY;
}

}  // namespace nnrun::conformance
