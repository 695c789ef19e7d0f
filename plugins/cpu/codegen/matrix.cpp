#include "cpu/codegen/writer.hpp"

namespace nnrun::cpu {
namespace {

/// Takes a tile of right-hand sides to scratch, through the kernel, and back. A Cholesky
/// factorization has its columns as the tile's rows.
Steps write_elimination(const sdk::Node& node, const Tile& tile, const Context& context,
                        Scratch& scratch) {
  const bool solves = node.opcode == NNRUN_SOLVE;
  const auto in_tiles = [&](const sdk::Operand& operand) {
    View view = context.storage.view(operand);
    view.tile = {view.take(NNRUN_AXIS_M), view.stride[NNRUN_AXIS_N]};
    if (!solves) std::swap(view.tile.row, view.tile.lane);
    return view;
  };
  Writer writer(context, scratch);
  const View x = writer.allocate(node.out.type, tile);
  View triangle = solves ? context.storage.view(node.in[0]) : View();
  const TileShape shape{.rows = tile.rows,
                        .lanes = tile.padded_lanes,
                        .in = {Strides{triangle.take(NNRUN_AXIS_M), triangle.take(NNRUN_AXIS_K)}}};
  writer.copy(tile, x, in_tiles(node.in[solves ? 1 : 0]));
  writer.call(context.target.eliminate(node.opcode, x.type), shape, {x, {triangle}});
  writer.copy(tile, in_tiles(node.out), x);
  return writer.finish();
}

}  // namespace

Job compile_matrix(const sdk::Group& group, const Context& context) {
  const sdk::Node& node = group.nodes.front();
  const int64_t unit = vector_lanes(context.target, node.out.type);
  sdk::Extents space = group.extents;
  sdk::Extents tile = sdk::unit_extents;
  space[NNRUN_AXIS_N] = node.n;
  const int64_t lanes = tile[NNRUN_AXIS_N] =
      node.opcode == NNRUN_SOLVE ? std::min(node.n, 8 * unit) : node.n;
  const Tiling tiling(space, tile);

  Scratch scratch(context.storage.scratch_start());
  const auto steps_for = [&](int64_t count) {
    return write_elimination(node, {node.m, count, round_up(count, unit)}, context, scratch);
  };
  const Steps whole = steps_for(lanes);
  const Steps ragged = node.n % lanes == 0 ? Steps() : steps_for(node.n % lanes);
  const int64_t tile_cycles = node.m * (node.m + 16) * std::max<int64_t>(lanes / unit / 3, 2);
  return {.tiles = tiling.count(),
          .cycles = static_cast<double>(tiling.count()) * static_cast<double>(tile_cycles),
          .arena_bytes = scratch.end(),
          .run = [=, edge = node.n / lanes * lanes](Frame& frame, int64_t number) {
            frame.index[NNRUN_AXIS_N] = 0;
            tiling.locate(number, frame);
            run_steps(frame.index[NNRUN_AXIS_N] == edge ? ragged : whole, frame);
          }};
}

}  // namespace nnrun::cpu
