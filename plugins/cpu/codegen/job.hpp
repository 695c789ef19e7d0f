#pragma once

#include "cpu/jit/compiler.hpp"
#include "cpu/runtime/storage.hpp"

namespace nnrun::cpu {

/// A group, cut into tiles that any thread may run in any order.
struct Job {
  int64_t tiles = 0;
  double cycles = 0;  ///< A rough estimate, for all of them.
  uint64_t arena_bytes = 0;
  std::function<void(Frame& frame, int64_t tile)> run;
  /// If set, asks for what a tile will want from other cores. Running needs no such call.
  std::function<void(Frame& frame, int64_t tile)> fetch;
};

struct Context {
  const Target& target;
  const Lowering& lowering;
  Storage& storage;
  jit::Compiler* compiler;  ///< Without one, nothing is fused.
  int threads = 1;
};

/// Vectors run along the axis of the group that suits it best, a strip at a time through all nodes.
Job compile_elements(const sdk::Group& group, const Context& context);

/// Vectors run across the rows, so each lane takes one row through the body, whatever its widths.
Job compile_rows(const sdk::Group& group, const Context& context);

/// A small triangle. Vectors run across the right-hand sides, or down the columns of a factor.
Job compile_matrix(const sdk::Group& group, const Context& context);

}  // namespace nnrun::cpu
