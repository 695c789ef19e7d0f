#pragma once

#include "gpu/codegen/expressions.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// The neighbouring points that a thread takes at once, with vector loads and stores.
struct Lanes {
  int count = 1;
  int axis = NNRUN_AXIS_N;

  /// `work` at each of them, where the axis stands at the first. It may use `var::lane`.
  Code each(const Code& work) const;
};

/// The most lanes along `axis` in which all that differs from point to point is aligned.
int most_lanes(const sdk::Group& group, const sdk::Plan& plan, int axis);

/// Whether the result at the point of the axes is wanted.
Expr is_wanted(const sdk::Group& group);

/// Takes one point through a group of elements, with values in registers.
struct Epilogue {
  Expr sum;           ///< If the group starts with a sum, this must be bound to its result.
  Code declarations;  ///< Of the registers that `loads` and `finish` set
  Code loads;         ///< All reads that can be made before any work
  Code hints;         ///< Prefetches for those reads that no two points share
  Code finish;
  Code stores;

  /// `finish`, after the sum at this point, which is read straight from its buffers.
  Code sum_and_finish(const Node& first, int64_t unroll) const;
};

Epilogue write_epilogue(const sdk::Group& group, const sdk::Plan& plan, const Lanes& lanes = {});

}  // namespace nnrun::gpu
