#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/templates.hpp"
#include "gpu/flags.hpp"

namespace nnrun::gpu {

/// What the templates need to know of a sum that is cut into `slices` equal subtrees, a power of
/// two: $TYPE, $TERMS, $BLOCK, $BLOCKS (of a slice), $LEVELS, $SLICES, $COMBINE, $FMA, $NOTHING.
Fillings describe_sum(const Node& sum, int slices);

/// The blocks in one of `slices` equal subtrees.
int64_t blocks_in_slice(const Node& sum, int slices);

/// What a chain starts at, where `continued` is the value of its c.
std::string chain_start(const Node& sum, const std::string& continued);

/// One slice of a sum, by one thread.
struct SliceSum {
  std::string result;  ///< The variable to set.
  std::string a, b;    ///< The terms at k.
  std::string c;
  int slices = 1;  ///< If there are several, the variable `slice` says which.
  int64_t unroll = 1;
  int run = 1;  ///< The terms that `read_run` reads at once, from `run_start` on, for each `lane`.
  std::string read_run;
};
/// What `result` becomes with the terms at k.
std::string chain_step(const Node& sum, const SliceSum& slice);
std::string sum_slice(const Node& sum, const SliceSum& slice);

/// If the node is a sum, declares `sum` as its result at the point, read straight from its buffers.
std::string sum_at_point(const Node& node, int64_t unroll);

}  // namespace nnrun::gpu
