// Factorizations and solves: a launch for each block of pivots.
#include <algorithm>
#include <bit>
#include <limits>

#include "gpu/piece.hpp"
#include "gpu/plan_edits.hpp"
#include "gpu/sums.hpp"
#include "sdk/backend.hpp"

namespace nnrun::gpu {
namespace {

/// The input through which a node reaches what `add_matrix_scratch` gave it.
constexpr int scratch_input = 2;

int64_t element_bytes(const Node& node) {
  return static_cast<int64_t>(nnrun_type_size(node.out.type));
}

/// The pivots of one pass.
int side_of(const Node& node, const Target& target) {
  if (target.threads < 4) {
    throw sdk::Failure(NNRUN_UNSUPPORTED,
                       "a factorization needs work-groups of at least 4 threads");
  }
  int side = std::min(32, target.threads / 2);
  while (2 * element_bytes(node) * side * (side + 5) > target.shared_bytes) side /= 2;
  return side;
}

void write_cholesky(Piece& piece, const Node& node, int side, Fillings fillings,
                    const Target& target) {
  // With as many as there are tiles in a panel, a work-group that finishes one takes no other.
  const int64_t room = int64_t{target.compute_units} * 4 / piece.work_groups;
  const int64_t tiles = piece.passes;
  const int64_t sweepers = std::max(tiles, std::min(room - tiles, tiles * (tiles - 1) / 2));
  piece.threads = std::min(target.threads, side * side);
  piece.work_groups *= tiles + sweepers;
  piece.pool_bytes = 2 * element_bytes(node) * side * (side + 5);
  piece.resident = 4;
  piece.description = "Cholesky factorization";
  fillings.insert({
      {"THREADS", piece.threads},
      {"TILES", tiles},
      {"SWEEPERS", sweepers},
      {"TURNS_TOGETHER", target.unrolls ? side + 2 : 1},
      {"GIVEN", element(node.in[0])},
      {"DIAGONAL_REST", element(node.in[scratch_input], {.n = "(n % SIDE)"})},
      {"ROOT", node.out.type == NNRUN_F64 ? "square_root_f64" : "square_root_f32"},
      {"NOT_A_NUMBER", literal(node.out.type, std::numeric_limits<double>::quiet_NaN())},
  });
  piece.code = fill("cholesky.cl", fillings);
}

void write_solve(Piece& piece, const Node& node, int side, Fillings fillings,
                 const Target& target) {
  const int64_t columns = std::min<int64_t>(
      static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(node.n))), target.threads / side);
  piece.threads = static_cast<int>(side * std::min<int64_t>(columns * 2, target.threads / side));
  const int64_t shares = std::max<int64_t>(sdk::divide_up(node.m - side, piece.threads), 1);
  const int64_t column_tiles = sdk::divide_up(node.n, columns);
  piece.work_groups *= shares * column_tiles;
  piece.pool_bytes = element_bytes(node) * side * (side + 1 + columns);
  piece.description = "triangular solve";
  fillings.insert({
      {"THREADS", piece.threads},
      {"WIDTH", node.n},
      {"COLUMNS", columns},
      {"COLUMN_TILES", column_tiles},
      {"SHARES", shares},
      {"TRIANGLE", element(node.in[0])},
      {"GIVEN", element(node.in[1])},
      {"REST", element(node.in[scratch_input])},
  });
  piece.code = fill("solve.cl", fillings);
}

}  // namespace

void add_matrix_scratch(sdk::Plan& plan, const Target& target) {
  edit_groups(plan.stages, [&](sdk::Group& group, std::vector<sdk::Group>& /*front*/) {
    if (group.kind != sdk::Group::Kind::matrix) return;
    Node& node = group.nodes.front();
    const int64_t width = node.opcode == NNRUN_SOLVE ? node.n : side_of(node, target);
    Operand& scratch = node.in[scratch_input];
    scratch = add_local(plan.buffers, node.out.type, node.m * width, node.depth, group.extents);
    scratch.stride[NNRUN_AXIS_N] = 1;
    scratch.stride[NNRUN_AXIS_M] = width;
  });
  plan.is_private.resize(plan.buffers.size());
}

Piece write_matrix(const sdk::Group& group, const Target& target) {
  const Node& node = group.nodes.front();
  const int side = side_of(node, target);
  Piece piece{.work_groups = sdk::volume(group.extents), .passes = sdk::divide_up(node.m, side)};
  for (const Operand& operand : {node.out, node.in[0], node.in[1], node.in[scratch_input]}) {
    if (operand.buffer >= 0) piece.buffers.insert(operand.buffer);
  }
  const bool is_f64 = node.out.type == NNRUN_F64;
  const Fillings fillings{{"TYPE", type_name(node.out.type)},
                          {"SIZE", node.m},
                          {"SIDE", side},
                          {"PASS", axis_name(NNRUN_AXIS_LOOP + pass_depth)},
                          {"LOCATE", locate(moving_axes(group.extents), group.extents)},
                          {"UNROLL", target.unrolls ? side : 1},
                          {"RESULT", element(node.out)},
                          {"FMA", is_f64 ? "nnrun_fma_f64" : "nnrun_fma_f32"},
                          {"DIVIDE", is_f64 ? "DIVIDE" : "NNRUN_DIVIDE_F32"}};
  (node.opcode == NNRUN_SOLVE ? write_solve : write_cholesky)(piece, node, side, fillings, target);
  return piece;
}

}  // namespace nnrun::gpu
