#pragma once

#include <vector>

#include "cpu/jit/kernel.hpp"

// Register tiling: a kernel's values are written out for a few rows and vectors at once.
namespace nnrun::cpu::jit {

struct Microtile {
  int64_t rows = 1, columns = 1;  ///< A column is one vector.
};

/// The largest that a kernel takes at a time, on a target with so many registers.
Microtile choose_microtile(const Kernel& kernel, int64_t columns, int registers);

/// A value at one place of a microtile.
struct Instance {
  int value = none;
  int64_t row = 0, column = 0;
  std::array<int, 4> in{none, none, none, none};  ///< Other instances.
  /// It has no turn of its own, and is read from memory whenever it is needed.
  bool is_rematerialized = false;
};

struct Unrolled {
  std::vector<Instance> instances;
  /// What to compute, in order: one instance, or all those of a product, row after row.
  std::vector<std::vector<int>> order;
};

Unrolled unroll(const Kernel& kernel, Microtile tile, int registers);

}  // namespace nnrun::cpu::jit
