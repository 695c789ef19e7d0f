// Factorizations and solves: one launch, or one for each block of pivots.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/schedule/cost_model.hpp"
#include "sdk/backend.hpp"

namespace nnrun::gpu {
namespace {

int64_t element_bytes(const Node& node) {
  return static_cast<int64_t>(nnrun_type_size(node.out.type));
}

void write_cholesky(Fragment& fragment, const Node& node, const Operand& rest, int side,
                    Fillings fillings, const Target& target) {
  // With as many as there are tiles in a panel, a work-group that finishes one takes no other.
  const int64_t room = int64_t{target.compute_units} * 4 / fragment.work_groups;
  const int64_t tiles = fragment.passes;
  const int64_t sweepers = std::max(tiles, std::min(room - tiles, tiles * (tiles - 1) / 2));
  fragment.threads = std::min(target.threads, side * side);
  fragment.work_groups *= tiles + sweepers;
  fragment.shared_bytes = 2 * element_bytes(node) * side * (side + 5);
  fragment.resident = 4;
  fragment.description = "Cholesky factorization";
  fillings.insert({
      {"THREADS", fragment.threads},
      {"TILES", tiles},
      {"SWEEPERS", sweepers},
      {"TURNS_TOGETHER", target.unrolls ? 2 : 1},
      {"DIAGONAL_REST", element(rest, {.n = "(n % SIDE)"})},
  });
  fragment.code = fill("cholesky.cl", fillings);
}

void write_solve(Fragment& fragment, const Node& node, int side, Fillings fillings,
                 const Target& target) {
  const int64_t columns = std::min<int64_t>(
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(node.n))), target.threads / side);
  fragment.threads = static_cast<int>(side * std::min<int64_t>(columns * 2, target.threads / side));
  const int64_t shares = std::max<int64_t>(sdk::divide_up(node.m - side, fragment.threads), 1);
  const int64_t column_tiles = sdk::divide_up(node.n, columns);
  fragment.work_groups *= shares * column_tiles;
  fragment.shared_bytes = element_bytes(node) * side * (side + 1 + columns);
  fragment.description = "triangular solve";
  fillings.insert({
      {"THREADS", fragment.threads},
      {"WIDTH", node.n},
      {"COLUMNS", columns},
      {"COLUMN_TILES", column_tiles},
      {"SHARES", shares},
  });
  fragment.code = fill("solve.cl", fillings);
}

void write_dataflow(Fragment& fragment, const Node& node, const Operand& flags, int side,
                    Fillings fillings) {
  const bool solves = node.opcode == NNRUN_SOLVE;
  const int64_t tiles = std::exchange(fragment.passes, 0);
  fillings.insert(
      {{"MATRICES", fragment.work_groups}, {"FLAGS", fmt::format("b{}", flags.buffer)}});
  fragment.work_groups *= solves ? tiles : tiles * (tiles + 1) / 2;
  fragment.threads = solves ? side : 4 * side;
  fragment.shared_bytes = solves ? 0 : 2 * element_bytes(node) * side * (side + 5);
  fragment.resident = 4;
  fragment.description =
      solves ? "triangular solve as dataflow" : "Cholesky factorization as dataflow";
  fragment.code = fill(solves ? "solve_dataflow.cu" : "cholesky_dataflow.cu", fillings);
}

}  // namespace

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
  while (2 * element_bytes(node) * side * (side + 5) > target.shared_bytes) side /= 2;
  return side;
}

Fragment write_matrix(const sdk::Group& group, const Target& target) {
  const Node& node = group.nodes.front();
  const int side = pivots_in_pass(node, target);
  Fragment fragment{.work_groups = sdk::volume(group.extents),
                    .passes = sdk::divide_up(node.m, side)};
  for (const Operand& operand :
       {node.out, node.in[0], node.in[1], group.scratch.front(), group.scratch.back()}) {
    if (operand.buffer >= 0) fragment.buffers.insert(operand.buffer);
  }
  const bool is_f64 = node.out.type == NNRUN_F64;
  const Fillings fillings{
      {"TYPE", type_name(node.out.type)},
      {"SIZE", node.m},
      {"SIDE", side},
      {"PASS", axis_name(NNRUN_AXIS_LOOP + pass_depth)},
      {"LOCATE", locate(moving_axes(group.extents), group.extents)},
      {"UNROLL", target.unrolls ? side : 1},
      {"RESULT", element(node.out)},
      {"REST", element(group.scratch.front())},
      {"GIVEN", element(node.in[node.opcode == NNRUN_SOLVE ? 1 : 0])},
      {"TRIANGLE", element(node.in[0])},
      {"ROOT", is_f64 ? "square_root_f64" : "square_root_f32"},
      {"NOT_A_NUMBER", literal(node.out.type, std::numeric_limits<double>::quiet_NaN())},
      {"FMA", is_f64 ? "nnrun_fma_f64" : "nnrun_fma_f32"},
      {"DIVIDE", is_f64 ? "DIVIDE" : "NNRUN_DIVIDE_F32"}};
  if (runs_as_dataflow(node, target)) {
    write_dataflow(fragment, node, group.scratch.back(), side, fillings);
  } else if (node.opcode == NNRUN_SOLVE) {
    write_solve(fragment, node, side, fillings, target);
  } else {
    write_cholesky(fragment, node, group.scratch.front(), side, fillings, target);
  }
  return fragment;
}

}  // namespace nnrun::gpu
