#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "cpu/codegen/row_body.hpp"
#include "cpu/passes/rewriting.hpp"
#include "cpu/schedule/row_layout.hpp"

namespace nnrun::cpu {
namespace {

using sdk::Node;
using sdk::Operand;

/// A thread takes a share of the rows, a tile at a time. No tile spans two of `block`, which is
/// one or a few of a sum's blocks.
struct RowCuts {
  int axis = 0;
  int64_t rows = 0;
  int64_t share = 0;
  int64_t block = 0;
  int64_t tile = 0;

  std::set<int64_t> tile_sizes() const {
    std::set<int64_t> sizes{std::min(tile, block), block % tile, rows % block % tile};
    sizes.erase(0);
    return sizes;
  }
};

RowCuts cut_rows(const sdk::Group& group, const Context& context, int64_t unit, double cycles) {
  // A single row takes an axis along which nothing steps.
  RowCuts cuts{.axis = slab_axis, .rows = 1};
  for (int axis = NNRUN_AXIS_LOOP; axis < NNRUN_AXIS_COUNT; ++axis) {
    if (group.extents[axis] > 1) cuts = {.axis = axis, .rows = group.extents[axis]};
  }
  const bool is_row_major = context.lowering.is_row_major(group);
  const RowLoop loop = row_loop_of(group, context.lowering.plan);
  const int64_t most = (is_row_major ? row_major_tile : tile_in_lanes)(group.nodes, loop);
  if (const auto sum = std::ranges::find_if(group.nodes, is_across); sum != group.nodes.end()) {
    cuts.share = context.lowering.rows_in_share.at(sum->index);
    const int64_t blocks = std::max<int64_t>(std::min(most, cuts.share) / sum->block, 1);
    cuts.block = sum->block * static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(blocks)));
    cuts.tile = piece_size(cuts.block, sdk::divide_up(cuts.block, most), unit);
    return cuts;
  }
  const int64_t planes = sdk::volume(group.extents) / cuts.rows;
  const int64_t wanted = sdk::divide_up(useful_threads(cycles, context.threads), planes);
  if (is_row_major) {
    // Each share packs the weights anew.
    const int64_t shares =
        round_up(std::min(sdk::divide_up(cuts.rows, most), wanted == 1 ? 1 : 4 * wanted), wanted);
    cuts.share = cuts.block = piece_size(cuts.rows, shares, 1);
    cuts.tile = piece_size(cuts.share, sdk::divide_up(cuts.share, most), 1);
    return cuts;
  }
  const bool has_loop = std::ranges::any_of(group.nodes, &Node::is_loop);
  const int64_t tiles = round_up(sdk::divide_up(cuts.rows, has_loop ? 2 * unit : most), wanted);
  cuts.share = cuts.block = cuts.tile = piece_size(cuts.rows, tiles, unit);
  return cuts;
}

/// Moves the frame to a share's first row, and makes its strip the share's number.
void locate_share(const RowCuts& cuts, const Tiling& tiling, int64_t number, Frame& frame) {
  frame.index[cuts.axis] = 0;
  tiling.locate(number, frame);
  frame.index[strip_axis] = frame.index[cuts.axis] / cuts.share;
}

/// The dense operands that all rows read alike.
Prefetch fetch_of_weights(const sdk::Group& group, Storage& storage, int row_axis) {
  Prefetch fetch;
  for (const Node& node : group.nodes) {
    if (node.is_loop() || node.opcode == NNRUN_GATHER) continue;
    for (const Operand& in : node.in) {
      if (in.buffer < 0 || storage.is_private(in) || storage.view(in).stride[row_axis] != 0)
        continue;
      const int64_t last = (node.m - 1) * in.stride[NNRUN_AXIS_M] +
                           (node.n - 1) * in.stride[NNRUN_AXIS_N] +
                           (node.k - 1) * in.stride[NNRUN_AXIS_K];
      fetch.add(storage.view(in), last + 1, false);
    }
  }
  return fetch;
}

}  // namespace

Job compile_rows(const sdk::Group& group, const Context& context) {
  const int64_t unit = lane_unit(context.target, group.nodes);
  const RowLoop loop = row_loop_of(group, context.lowering.plan);
  const bool is_row_major = context.lowering.is_row_major(group);
  Job job{.cycles = cycles_of_rows(group.nodes, loop, sdk::volume(group.extents), is_row_major,
                                   context.target)};
  const RowCuts cuts = cut_rows(group, context, is_row_major ? 1 : unit, job.cycles);

  Scratch scratch(context.storage.scratch_start());
  std::vector<AcrossSum> sums;
  Writer results(context, scratch);
  Prefetch fetch = fetch_of_weights(group, context.storage, cuts.axis);
  for (const Node& node : group.nodes) {
    if (!node.has(NNRUN_ACROSS)) continue;
    sums.emplace_back(node, context, scratch).write_result(results, context.storage, fetch);
  }
  Steps store = results.finish();
  Writer start(context, scratch);
  const RowValues layout(group, cuts.axis, context, start);
  Steps begin = start.finish();
  std::map<int64_t, Steps> tiles;
  for (const int64_t size : cuts.tile_sizes()) {
    Scratch own = scratch;
    tiles[size] = write_row_body(group, sums, cuts.axis, {1, size, round_up(size, unit)}, layout,
                                 context, own);
    job.arena_bytes = std::max(job.arena_bytes, own.end());
  }

  sdk::Extents share = sdk::unit_extents;
  if (cuts.rows > 1) share[cuts.axis] = cuts.share;
  const Tiling tiling(group.extents, share);
  job.tiles = tiling.count();
  if (!sums.empty()) {
    job.fetch = [cuts, tiling, fetch](Frame& frame, int64_t number) {
      locate_share(cuts, tiling, number, frame);
      fetch(frame);
    };
  }
  job.run = [cuts, tiling, tiles = std::move(tiles), begin = std::move(begin),
             store = std::move(store)](Frame& frame, int64_t number) {
    locate_share(cuts, tiling, number, frame);
    const int64_t first = frame.index[cuts.axis];
    const int64_t count = std::min(cuts.share, cuts.rows - first);
    run_steps(begin, frame);
    for (int64_t row = 0; row < count; row += frame.rows.count) {
      const int64_t size = std::min({cuts.tile, cuts.block - row % cuts.block, count - row});
      frame.index[cuts.axis] = first + row;
      frame.rows = {row, size, row + size == count};
      run_steps(tiles.find(size)->second, frame);
    }
    run_steps(store, frame);
  };
  return job;
}

}  // namespace nnrun::cpu
