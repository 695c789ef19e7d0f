#pragma once

#include <set>
#include <string>

#include "gpu/ir/code.hpp"
#include "gpu/runtime/module.hpp"
#include "gpu/target.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

struct RowTiling;

/// The part of a kernel that runs one group of a plan. It may use `var::thread`, `var::group`, the
/// axes of the loops around its launch, and shared memory.
struct Fragment {
  Code code;
  std::string description;  ///< How it works, for a reader of the source.
  int64_t work_groups = 1;
  int threads = 1;
  int64_t shared_bytes = 0;
  int resident = 0;             ///< If set, the most work-groups that a unit has registers for.
  double duration = 0;          ///< Of one work-group in the cost model, where that knows it
  int64_t passes = 0;           ///< If set, it is launched so often, as a loop at `pass_depth`.
  bool is_cooperative = false;  ///< Its work-groups wait for each other.
  bool uses_tensor_cores = false;
  std::optional<LibraryGemm> gemm;  ///< In place of code.

  /// Those that it needs in global memory.
  std::set<int> buffers() const {
    if (!gemm) return code.free_buffers();
    return {gemm->left.first.buffer, gemm->right.first.buffer, gemm->result.first.buffer};
  }
};

/// These work on a group of the kind in their name.
Fragment write_elements(const sdk::Group& group, const sdk::Plan& plan, const Target& target);
Fragment write_rows(const sdk::Group& group, const sdk::Plan& plan, const Target& target);
Fragment write_scan(const sdk::Group& group, const sdk::Plan& plan, const Target& target);
Fragment write_row_tile(const sdk::Group& group, const RowTiling& tiling, const Target& target);
Fragment write_matrix(const sdk::Group& group, const Target& target);

/// Of a factorization or a solve.
int pivots_in_pass(const sdk::Node& node, const Target& target);
/// Whether it is one launch, in which work-groups wait for the tiles that they need.
bool runs_as_dataflow(const sdk::Node& node, const Target& target);

}  // namespace nnrun::gpu
