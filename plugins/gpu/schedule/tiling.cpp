#include "gpu/schedule/tiling.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "gpu/codegen/sums.hpp"
#include "gpu/layout.hpp"

namespace nnrun::gpu {
namespace {

using sdk::divide_up;

constexpr auto tile_shapes = std::to_array<Tile>({
    {64, 64, 16, 4, 8, true}, {64, 64, 16, 2, 8, true}, {32, 32, 16, 2, 8, true},
    {128, 128, 16, 8, 8},     {128, 64, 16, 8, 8},      {64, 64, 16, 8, 8},
    {128, 32, 16, 8, 4},      {64, 32, 16, 8, 4},       {64, 64, 16, 4, 4},
    {128, 32, 16, 4, 4},      {64, 32, 16, 4, 4},       {32, 32, 16, 4, 4},
    {64, 32, 32, 4, 2},       {32, 32, 32, 2, 2},       {32, 16, 16, 4, 2},
    {16, 32, 16, 2, 4},       {16, 16, 32, 2, 2},       {16, 16, 16, 2, 2},
    {16, 16, 64, 1, 1},       {64, 64, 8, 4, 4},        {128, 32, 8, 4, 4},
});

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
      sum.blocks() > most_slices || !sum.folds.empty() || !cost::suits_staging(sum, bytes, target))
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
  double lines = 0;
  for (const int input : {0, 1})
    lines +=
        cost::lines_touched(sum.in[input], group.extents) / (reads_in_quads(sum, input) ? 4 : 1);
  const int64_t warps =
      divide_up(std::min<int64_t>(points * tiling.slices, target.threads), cost::warp);
  const cost::Work epilogue =
      cost::epilogue_work(target.threads / tiling.slices, std::ssize(group.nodes), target.threads);
  const cost::Work work{static_cast<double>(terms * warps) * lines * 2 + epilogue.busy,
                        cost::chain_latency(terms) + epilogue.latency};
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
bool add_stages(Tiling& tiling, const Node& sum, bool copies, const Target& target) {
  const Tile& tile = *tiling.tile;
  const auto size = static_cast<int64_t>(nnrun_type_size(sum.out.type));
  const int64_t stage_bytes = tiling.slices * size * tile.depth * (tile.rows + tile.columns + 8);
  const int64_t room = std::max(target.shared_bytes, target.unit_shared_bytes / 2 - 1024);
  const int64_t fair_share = target.unit_shared_bytes * tiling.threads / 640;
  tiling.stages = !copies ? 2 : 4 * stage_bytes <= fair_share && tile.rows < 128 ? 4 : 3;
  tiling.shared_bytes = std::max(tiling.stages * stage_bytes, tiling.slices * size * tile.pass());
  return tiling.shared_bytes <= room;
}

/// A copy can't turn an operand, but element by element.
TileRead read_of(const Tiling& tiling, const Tile& tile, const sdk::Group& group, int input) {
  const Node& sum = group.nodes.front();
  const Operand& operand = sum.in[input];
  const int axis = input == 0 ? tiling.row_axis : tiling.column_axis;
  const bool along_k = std::abs(operand.stride[NNRUN_AXIS_K]) < std::abs(operand.stride[axis]);
  const int run = std::min(aligned_run(sum, input, along_k ? NNRUN_AXIS_K : axis),
                           (input == 0 ? tile.rows : tile.columns) * tile.depth / tile.workers());
  if (tiling.is_copied())
    return {along_k,
            along_k ? 1 : std::min(run, 16 / static_cast<int>(nnrun_type_size(operand.type)))};
  return {along_k, along_k ? run : static_cast<int>(std::gcd(group.extents[axis], run))};
}

/// Finds how many work-groups a unit has registers for, and whether those hold the tree too.
void add_registers(Tiling& tiling, const Node& sum, const Target& target) {
  constexpr int of_a_unit = 1 << 16, most = 255, for_addresses = 24;
  const Tile& tile = *tiling.tile;
  const int words = static_cast<int>(nnrun_type_size(sum.out.type)) / 4;
  const int chains = words * tile.own_rows * tile.own_columns;
  const int terms =
      tile.on_tensor_cores ? 4 * tile.own_rows : 2 * words * (tile.own_rows + tile.own_columns);
  const int fetched =
      tiling.is_copied() ? 0 : words * (tile.rows + tile.columns) * tile.depth / tile.workers();
  const int without_tree = chains + terms + fetched + for_addresses;
  const auto blocks = static_cast<uint64_t>(blocks_in_slice(sum, tiling.slices));
  const int with_tree = without_tree + (chains + 4) * static_cast<int>(std::bit_width(blocks - 1));
  const int needed = with_tree <= 80       ? 80
                     : without_tree <= 136 ? 128
                     : without_tree <= 168 ? 168
                                           : most;
  tiling.resident = std::min(of_a_unit / needed / tiling.threads, 16);
  if (target.unit_shared_bytes > 0) {
    const int64_t with_room = target.most_shared_bytes() / tiling.shared_bytes;
    tiling.resident = static_cast<int>(std::min<int64_t>(tiling.resident, with_room));
  }
  tiling.holds_tree = with_tree <= std::min(of_a_unit / tiling.resident / tiling.threads, most);
}

/// A tree that registers can't hold is written through to the L2 cache, unless it fits in the
/// shared memory that the resident work-groups leave over. Keeping only its lowest levels there
/// doesn't pay for the L1 cache that they displace.
void add_shared_tree(Tiling& tiling, const Node& sum, const Target& target) {
  constexpr int64_t drivers_own = 1024;
  const auto blocks = static_cast<uint64_t>(blocks_in_slice(sum, tiling.slices));
  // More shared memory would keep a short kernel from starting early.
  if (tiling.holds_tree || blocks < 2 || cost::suits_early_start(tiling.time.of_work_group)) return;
  const int64_t bytes = static_cast<int64_t>(nnrun_type_size(sum.out.type)) * tiling.threads *
                        tiling.tile->own_rows * tiling.tile->own_columns *
                        static_cast<int64_t>(std::bit_width(blocks - 1));
  const int64_t of_each = tiling.shared_bytes + bytes + drivers_own;
  if (tiling.resident * of_each > target.unit_shared_bytes + drivers_own) return;
  tiling.shared_tree = tiling.shared_bytes;
  tiling.shared_bytes += bytes;
}

/// For one term, as so many fma.
double read_cost(const Tiling& tiling, int input) {
  const TileRead& read = tiling.reads.at(input);
  const double of_element = tiling.is_copied() ? (read.along_k ? 10 : 3.4 / read.width)
                                               : (read.along_k ? 2.2 : 0) + 9.0 / read.width;
  return of_element * (input == 0 ? tiling.tile->rows : tiling.tile->columns) /
         tiling.tile->workers();
}

/// Fitted to 300 timings of products from 2^24 to 2^35 multiply-adds.
cost::Time time_of(const Tiling& tiling, const sdk::Group& group, const Target& target) {
  const Tile& tile = *tiling.tile;
  const Node& sum = group.nodes.front();
  const double words = static_cast<double>(nnrun_type_size(sum.out.type)) / 4;
  const double warps = static_cast<double>(tiling.threads) / cost::warp;
  const double chains = tile.own_rows * tile.own_columns * words;
  // Tensor cores share each operand among threads, and are twice as fast.
  const double sharing = tile.on_tensor_cores ? 3 : 1, speed = tile.on_tensor_cores ? 2 : 1;
  const double quads = (tile.own_rows + tile.own_columns) * words / 4 / sharing;
  const double reads = read_cost(tiling, 0) + read_cost(tiling, 1);
  const double of_warp = tile.depth * (0.85 * chains / speed + 3.2 * quads + reads) + 10;
  const double step = warps * std::max(of_warp / 4, tile.depth * (2.8 * quads + 0.3 * reads));
  const double busy_step = step * tiling.busy_share;
  const double step_alone =
      std::max({busy_step, of_warp, cost::memory_latency / (tiling.stages - 1)}) + 90;
  const double tree = static_cast<double>(blocks_in_slice(sum, tiling.slices) - 1) * chains *
                      warps * (tiling.holds_tree ? 3 : 6);
  const int64_t points = int64_t{tile.rows} * tile.columns, nodes = std::ssize(group.nodes);
  const double through_shared = 200 + 0.32 * static_cast<double>(points * tiling.slices);
  const auto steps = static_cast<double>(tiling.steps);
  const cost::Work work{steps * busy_step + tree * tiling.busy_share + through_shared,
                        2 * cost::memory_latency + steps * (step_alone - busy_step) +
                            cost::epilogue_work(points, nodes, tiling.threads).latency};
  cost::Time time = cost::time_of(work, tiling.work_groups, tiling.resident, target);
  // Work-groups that start together reach their epilogues together, and then all wait for memory.
  const int64_t together =
      std::min<int64_t>(divide_up(tiling.work_groups, target.compute_units), tiling.resident);
  time.of_kernel += 0.07 * static_cast<double>(together * points * nodes);
  return time;
}

/// With `depth` terms in a step. Only copies of whole lines can have another than the tile's.
std::optional<Tiling> tiled(Tiling tiling, const Tile& tile, int depth, bool copies,
                            const sdk::Group& group, const Target& target) {
  const Node& sum = group.nodes.front();
  if (tile.on_tensor_cores && !(target.has_f64_tensor_cores && sum.out.type == NNRUN_F64)) {
    return std::nullopt;
  }
  tiling.tile = tile;
  tiling.tile->depth = depth;
  tiling.threads = target.threads;
  tiling.slices = tiling.threads / tile.workers();
  if (tiling.slices == 0 || (copies && !target.copies_in_background) ||
      !add_stages(tiling, sum, copies, target))
    return std::nullopt;
  tiling.reads = {read_of(tiling, tile, group, 0), read_of(tiling, tile, group, 1)};
  if (depth != tile.depth &&
      (!copies || tile.on_tensor_cores || tiling.reads[0].along_k || tiling.reads[1].along_k))
    return std::nullopt;

  const int64_t steps_in_block = divide_up(sum.block, depth);
  const int64_t last_block = sum.k - (sum.blocks() - 1) * sum.block;
  const int64_t all_steps = (sum.blocks() - 1) * steps_in_block + divide_up(last_block, depth);
  tiling.steps = std::min(all_steps, blocks_in_slice(sum, tiling.slices) * steps_in_block);
  const double busy_share =
      static_cast<double>(all_steps) / static_cast<double>(tiling.steps * tiling.slices);
  // Less would not pay for the branches.
  if (busy_share < 0.9 && tiling.slices < 2 * sum.blocks()) tiling.busy_share = busy_share;
  const int64_t rows = group.extents[tiling.row_axis];
  const int64_t columns = group.extents[tiling.column_axis];
  tiling.tiles = 0;
  for (int64_t first = 0; first < rows; first += tile.rows) {
    tiling.tiles +=
        divide_up(tiling.lower ? std::min(first + tile.rows, columns) : columns, tile.columns);
  }
  tiling.work_groups = sdk::volume(group.extents) / rows / columns * tiling.tiles;
  add_registers(tiling, sum, target);
  tiling.time = time_of(tiling, group, target);
  return tiling;
}

}  // namespace

std::span<const Tile> all_tiles() { return tile_shapes; }

bool reads_in_quads(const Node& sum, int input) {
  return sum.in[input].buffer >= 0 && aligned_run(sum, input, NNRUN_AXIS_K) == 4;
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
    const auto consider = [&](int64_t depth, bool copies) {
      const std::optional<Tiling> candidate =
          tiled(axes, tile, static_cast<int>(depth), copies, group, target);
      if (candidate && candidate->time.among_others() < best.time.among_others()) best = *candidate;
    };
    for (const bool copies : {true, false}) consider(tile.depth, copies);
    if (sum.block < tile.depth || sum.block % tile.depth == 0) continue;
    // Steps that divide a block about evenly need less padding.
    for (const int64_t steps : {sum.block / tile.depth, divide_up(sum.block, tile.depth)})
      consider(divide_up(sum.block, steps), true);
  }
  if (best.tile) add_shared_tree(best, sum, target);
  return best;
}

double elements_time(const sdk::Stage& wave, const Target& target) {
  double in_turn = 0, longest = 0;
  for (const sdk::Group& group : wave.groups) {
    if (group.kind != sdk::Group::Kind::elements) continue;
    if (!group.nodes.front().is_sum()) {
      in_turn += cost::dispatch_time(sdk::volume(group.extents), target);
      continue;
    }
    const Target share = cost::share_of(group, wave, target);
    const Tiling tiling = choose_tiling(group, share);
    const int64_t units = std::min<int64_t>(share.compute_units, tiling.work_groups);
    in_turn += tiling.time.of_kernel * static_cast<double>(units) / target.compute_units;
    longest = std::max(longest, tiling.time.of_work_group);
  }
  return std::max(in_turn, longest);
}

Target sized_for(const sdk::Stage& wave, const Target& target) {
  Target best = target, smaller = target;
  double least = elements_time(wave, target);
  // Small work-groups of a kernel that starts early would crowd onto a few units.
  if (cost::suits_early_start(least / 2)) return target;
  for (smaller.threads /= 2; smaller.threads >= 2 * cost::warp; smaller.threads /= 2) {
    const double time = elements_time(wave, smaller);
    if (time >= 0.97 * least) continue;
    least = time;
    best = smaller;
  }
  return best;
}

}  // namespace nnrun::gpu
