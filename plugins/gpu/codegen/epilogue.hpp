#pragma once

#include <set>
#include <string>

#include "sdk/plan.hpp"

namespace nnrun::gpu {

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
                        const std::string& suffix = "");

}  // namespace nnrun::gpu
