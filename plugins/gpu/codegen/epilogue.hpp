#pragma once

#include <climits>
#include <set>
#include <string>

#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// The neighbouring points that a thread takes at once, with vector loads and stores.
struct Lanes {
  int count = 1;
  int axis = NNRUN_AXIS_N;
  int first_shared = INT_MAX;  ///< The buffers from here on lie in shared memory.

  /// `code` at each of them, where the axis stands at the first.
  std::string each(const std::string& code) const;
};

/// The most lanes along `axis` in which all that differs from point to point is aligned.
int most_lanes(const sdk::Group& group, const sdk::Plan& plan, int axis);

/// Kernel text that takes one point through a group of elements, with values in registers. If the
/// group starts with a sum, that result is the variable `sum`.
struct Epilogue {
  /// Declares the registers that `loads` and `finish` set.
  std::string declarations;
  /// All reads that can be made before any work.
  std::string loads;
  std::string hints;  ///< Prefetches for those reads that no two points share
  std::string finish;
  std::string stores;
};

/// Adds the buffers that the group needs in memory to `buffers`. Registers' names end in `suffix`.
Epilogue write_epilogue(const sdk::Group& group, const sdk::Plan& plan, std::set<int>& buffers,
                        const std::string& suffix = "", const Lanes& lanes = {});

}  // namespace nnrun::gpu
