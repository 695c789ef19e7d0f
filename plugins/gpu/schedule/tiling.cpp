#include "gpu/schedule/tiling.hpp"

#include <algorithm>
#include <bit>

#include "gpu/codegen/sums.hpp"

namespace nnrun::gpu {
namespace {

using sdk::divide_up;

constexpr auto tile_shapes = std::to_array<Tile>({
    {128, 64, 16, 4, 8, true},
    {64, 64, 16, 4, 8, true, true},
    {64, 64, 16, 2, 8, true},
    {32, 32, 16, 2, 8, true},
    {128, 128, 16, 8, 8},
    {128, 128, 8, 8, 8},
    {128, 64, 16, 8, 4},
    {64, 64, 16, 4, 4},
    {64, 32, 16, 4, 4},
    {64, 64, 8, 4, 4},
    {64, 32, 32, 4, 2},
    {32, 32, 32, 2, 2},
    {32, 32, 16, 4, 4},
    {32, 16, 16, 4, 2},
    {16, 32, 16, 2, 4},
    {16, 16, 32, 2, 2},
    {16, 16, 16, 2, 2},
    {16, 16, 64, 1, 1},
});

constexpr int direct_loads_in_flight = 32;
constexpr int most_slices = 32;
constexpr int64_t fewest_terms_in_slice = 16;

/// For a sum that is bound by memory, with a block for each slice.
void stage_lines(Tiling& tiling, const sdk::Group& group, const Target& target) {
  constexpr int stages = 3;
  constexpr int64_t line_bytes = 128 + 16;
  const Node& sum = group.nodes.front();
  const int64_t points = sdk::volume(group.extents),
                shared_bytes = stages * line_bytes * target.threads;
  const int64_t bytes = points * sum.k * static_cast<int64_t>(nnrun_type_size(sum.out.type));
  if (!target.copies_in_background || shared_bytes > target.unit_shared_bytes ||
      sum.blocks() > most_slices || !cost::suits_staging(sum, bytes, target))
    return;
  const auto slices = static_cast<int>(std::bit_ceil(static_cast<uint64_t>(sum.blocks())));
  const int64_t work_groups = divide_up(points, target.threads / slices);
  if (4 * work_groups < target.compute_units) return;
  for (const int input : {0, 1}) {
    if (!reads_in_quads(sum, input) ||
        cost::lines_touched(sum.in[input], group.extents) < cost::warp)
      continue;
    tiling.staged_input = input;
    tiling.stages = stages;
    tiling.slices = slices;
    tiling.work_groups = work_groups;
    tiling.shared_bytes = shared_bytes;
    return;
  }
}

Tiling direct_tiling(const sdk::Group& group, const Target& target) {
  const Node& sum = group.nodes.front();
  const int64_t points = sdk::volume(group.extents);
  const int64_t threads_to_fill = int64_t{target.compute_units} * 2048;
  Tiling tiling{.threads = target.threads};
  while (tiling.slices < std::min<int64_t>({sum.blocks(), most_slices, target.threads}) &&
         sum.k > fewest_terms_in_slice * tiling.slices &&
         points * tiling.slices < threads_to_fill) {
    tiling.slices *= 2;
  }
  tiling.work_groups = divide_up(points, target.threads / tiling.slices);
  if (tiling.slices > 1) {
    tiling.shared_bytes = target.threads * static_cast<int64_t>(nnrun_type_size(sum.out.type));
  }
  const int64_t terms = blocks_in_slice(sum, tiling.slices) * sum.block;
  const double lines =
      cost::lines_touched(sum.in[0], group.extents) + cost::lines_touched(sum.in[1], group.extents);
  const cost::Work epilogue =
      cost::epilogue_work(target.threads / tiling.slices, std::ssize(group.nodes), target.threads);
  const cost::Work work{
      static_cast<double>(terms) * lines * 2 * target.threads / cost::warp + epilogue.busy,
      static_cast<double>(divide_up(terms, direct_loads_in_flight)) * cost::memory_latency +
          epilogue.latency};
  tiling.time = cost::time_of(work, tiling.work_groups, 4, target);
  stage_lines(tiling, group, target);
  return tiling;
}

/// The longest axis, other than `taken`, along which `operand` stands still; -1 if there is none.
int longest_axis_without(const Operand& operand, const sdk::Extents& extents, int taken) {
  int longest = -1;
  for (const int axis : moving_axes(extents)) {
    if (axis == taken || operand.stride[axis] != 0) continue;
    if (longest < 0 || extents[axis] > extents[longest]) longest = axis;
  }
  return longest;
}

/// Fills in the stages and the shared memory, and says whether there is room.
bool add_stages(Tiling& tiling, const Node& sum, const Target& target) {
  const Tile& tile = *tiling.tile;
  const auto size = static_cast<int64_t>(nnrun_type_size(sum.out.type));
  const int64_t stage_bytes = tiling.slices * size * tile.depth * (tile.rows + tile.columns + 8);
  const int64_t room = std::max(target.shared_bytes, target.unit_shared_bytes / 3);
  // A copy can't turn an operand, but element by element. That only pays for large tiles.
  const bool is_large = tile.columns >= 64 && (tile.rows == 128 || tile.on_tensor_cores);
  const bool needs_no_turning =
      sum.in[0].stride[tiling.row_axis] == 1 && sum.in[1].stride[tiling.column_axis] == 1 &&
      std::min(tile.rows, tile.columns) * tile.depth >= 4 * tile.workers();
  if (target.copies_in_background && (is_large || needs_no_turning)) {
    tiling.stages =
        static_cast<int>(std::clamp<int64_t>(room / stage_bytes, 2, tile.rows < 128 ? 4 : 3));
  }
  tiling.shared_bytes = std::max(tiling.stages * stage_bytes, tiling.slices * size * tile.pass());
  return tiling.shared_bytes <= room;
}

cost::Work work_of(const Tiling& tiling, const sdk::Group& group) {
  const Tile& tile = *tiling.tile;
  const Node& sum = group.nodes.front();
  const double words = static_cast<double>(nnrun_type_size(sum.out.type)) / 4;
  const double warps = static_cast<double>(tiling.threads) / cost::warp;
  const double chains = tile.own_rows * tile.own_columns * words;
  const double fetches = static_cast<double>(tile.rows + tile.columns) / tile.workers() * words;
  // Tensor cores share each operand among threads, and are twice as fast.
  const double sharing = tile.on_tensor_cores ? 3 : 1, speed = tile.on_tensor_cores ? 2 : 1;
  const double loads = (tile.own_rows + tile.own_columns) * words / 2 / sharing + fetches * 2;
  const double step = tile.depth * warps * std::max((chains / speed + loads) / 4, loads) + 40;
  const double tree = static_cast<double>(blocks_in_slice(sum, tiling.slices) - 1) * chains *
                      warps * (tiling.holds_tree ? 0.5 : 3);
  const cost::Work epilogue = cost::epilogue_work(int64_t{tile.rows} * tile.columns,
                                                  std::ssize(group.nodes), tiling.threads);
  constexpr double through_shared = 500;  // The first tiles on their way in, and the results out
  const double lead = tiling.stages - 1;
  const double wait = std::max(cost::memory_latency / lead - step, 0.0) + 60;
  const auto steps = static_cast<double>(tiling.steps);
  return {steps * step + tree + epilogue.busy,
          cost::memory_latency + through_shared + steps * wait + epilogue.latency};
}

std::optional<Tiling> tiled(Tiling tiling, const Tile& tile, const sdk::Group& group,
                            const Target& target) {
  const Node& sum = group.nodes.front();
  const auto chain_bytes =
      static_cast<int64_t>(nnrun_type_size(sum.out.type)) * tile.own_rows * tile.own_columns;
  if (tile.on_tensor_cores && !(target.has_f64_tensor_cores && sum.out.type == NNRUN_F64)) {
    return std::nullopt;
  }
  tiling.tile = tile;
  tiling.threads = tile.is_unsliced ? std::min(tile.workers(), target.threads) : target.threads;
  tiling.slices = tiling.threads / tile.workers();
  if (tiling.slices == 0 || !add_stages(tiling, sum, target)) return std::nullopt;

  const int64_t steps_in_block = divide_up(sum.block, tile.depth);
  const int64_t last_block = sum.k - (sum.blocks() - 1) * sum.block;
  tiling.steps = tiling.slices == 1
                     ? (sum.blocks() - 1) * steps_in_block + divide_up(last_block, tile.depth)
                     : blocks_in_slice(sum, tiling.slices) * steps_in_block;
  const int64_t rows = group.extents[tiling.row_axis];
  const int64_t columns = group.extents[tiling.column_axis];
  tiling.tiles = 0;
  for (int64_t first = 0; first < rows; first += tile.rows) {
    tiling.tiles +=
        divide_up(tiling.lower ? std::min(first + tile.rows, columns) : columns, tile.columns);
  }
  tiling.work_groups = sdk::volume(group.extents) / rows / columns * tiling.tiles;
  tiling.resident = chain_bytes > 256 ? 1 : tile.on_tensor_cores && chain_bytes <= 128 ? 3 : 2;
  const auto blocks = static_cast<uint64_t>(blocks_in_slice(sum, tiling.slices));
  const int64_t tree_bytes = chain_bytes * static_cast<int64_t>(1 + std::bit_width(blocks - 1));
  if (tree_bytes <= 128 && chain_bytes <= 64) tiling.resident = 3;
  const int other_registers = 16 + 2 * tile.own_rows;
  tiling.holds_tree = tree_bytes / 4 + other_registers <= 256 / tiling.resident;
  if (tile.is_unsliced) {
    // It takes three such work-groups to keep a unit busy, and leaves no registers for a tree.
    tiling.resident = 3;
    if (sum.blocks() > 1 || tiling.work_groups < int64_t{3} * target.compute_units) {
      return std::nullopt;
    }
  }
  tiling.time = cost::time_of(work_of(tiling, group), tiling.work_groups, tiling.resident, target);
  return tiling;
}

}  // namespace

std::span<const Tile> all_tiles() { return tile_shapes; }

bool reads_in_quads(const Node& sum, int input) {
  return sum.in[input].buffer >= 0 && sum.k % 4 == 0 && sum.block % 4 == 0 &&
         loads_in_quads(sum.in[input], NNRUN_AXIS_K);
}

Tiling choose_tiling(const sdk::Group& group, const Target& target) {
  const Node& sum = group.nodes.front();
  Tiling best = direct_tiling(group, target);
  if (sum.opcode != NNRUN_MATMUL || sum.k == 0) return best;
  Tiling axes;
  axes.column_axis = longest_axis_without(sum.in[0], group.extents, -1);
  axes.row_axis = longest_axis_without(sum.in[1], group.extents, axes.column_axis);
  if (axes.row_axis < 0 || axes.column_axis < 0) return best;
  if (group.lower && axes.row_axis == NNRUN_AXIS_M && axes.column_axis == NNRUN_AXIS_N)
    axes.lower = true;
  for (const Tile& tile : tile_shapes) {
    const std::optional<Tiling> candidate = tiled(axes, tile, group, target);
    if (candidate && candidate->time.of_kernel < best.time.of_kernel) best = *candidate;
  }
  return best;
}

}  // namespace nnrun::gpu
