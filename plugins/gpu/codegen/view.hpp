#pragma once

#include <utility>

#include "sdk/tree.hpp"

namespace nnrun::gpu {

/// An m x n value of a row or scan kernel, in the one form that all views of the same elements
/// share.
struct View {
  sdk::Operand operand;
  int64_t m, n;

  View(const sdk::Operand& given, int64_t rows, int64_t columns)
      : operand(given), m(rows), n(columns) {
    int64_t& down = operand.stride[NNRUN_AXIS_M];
    int64_t& across = operand.stride[NNRUN_AXIS_N];
    if (n == 1) across = down;
    if (m == 1 || down == n * across) {
      n *= std::exchange(m, 1);
      down = 0;
      if (across == 0) n = 1;
    }
  }

  bool operator==(const View& other) const {
    return m == other.m && n == other.n && sdk::same_view(operand, other.operand);
  }

  /// What it is in the first iteration of the loop along `axis`.
  View at_start(int axis) const {
    View first = *this;
    first.operand.stride[axis] = 0;
    return first;
  }

  /// What it will be in the next iteration.
  View at_next(int axis) const {
    View next = *this;
    next.operand.offset += operand.stride[axis];
    return next;
  }
};

}  // namespace nnrun::gpu
