#include "gpu/codegen/matrices/matrices.hpp"

#include <algorithm>
#include <limits>

#include "gpu/schedule/cost_model.hpp"
#include "sdk/backend.hpp"

namespace nnrun::gpu {

Expr MatrixTask::root_of(const Expr& square) const {
  return select(square > 0, call(Op::sqrt, {square}),
                literal(scalar(), std::numeric_limits<double>::quiet_NaN()));
}

bool runs_as_dataflow(const Node& node, const Target& target) {
  return target.syncs_work_groups && pivots_in_pass(node, target) == cost::warp &&
         target.threads >= 4 * cost::warp && (node.opcode == NNRUN_CHOLESKY || node.n == 1) &&
         node.m > cost::warp;
}

int pivots_in_pass(const Node& node, const Target& target) {
  if (target.threads < 4) {
    throw sdk::Failure(NNRUN_UNSUPPORTED,
                       "a factorization needs work-groups of at least 4 threads");
  }
  int side = std::min(32, target.threads / 2);
  while (2 * bytes_of(node.out) * side * (side + 5) > target.shared_bytes) side /= 2;
  return side;
}

Fragment write_matrix(const sdk::Group& group, const Target& target) {
  const Node& node = group.nodes.front();
  const MatrixTask task{group, node, target, pivots_in_pass(node, target)};
  const bool is_dataflow = runs_as_dataflow(node, target);
  if (node.opcode == NNRUN_SOLVE)
    return is_dataflow ? write_solve_dataflow(task) : write_solve(task);
  return is_dataflow ? write_cholesky_dataflow(task) : write_cholesky(task);
}

}  // namespace nnrun::gpu
