#include "gpu/schedule/scan_tiling.hpp"

#include <algorithm>
#include <map>

namespace nnrun::gpu {
namespace {

using sdk::divide_up;

/// Whether each element that the loop writes belongs to one unit, whichever node touches it.
bool keeps_to_units(const sdk::Node& loop, int64_t width) {
  std::map<int, sdk::Operand> written;
  for (const sdk::Node& node : loop.children) written.emplace(node.out.buffer, node.out);
  const auto is_in_step = [&](const sdk::Operand& it) {
    const auto first = written.find(it.buffer);
    return first == written.end() ||
           (it.stride[NNRUN_AXIS_N] == 1 && std::ranges::equal(it.stride, first->second.stride) &&
            it.stride[loop.axis()] % width == 0 && (it.offset - first->second.offset) % width == 0);
  };
  return std::ranges::all_of(loop.children, [&](const sdk::Node& node) {
    if (node.m != 1 || node.n != width || !is_in_step(node.out)) return false;
    if (node.opcode == NNRUN_MAP) return std::ranges::all_of(node.in, is_in_step);
    return node.opcode == NNRUN_MATMUL && is_in_step(vector_of(node).operand) &&
           is_in_step(node.in[2]) && !written.contains(node.in[1].buffer);
  });
}

/// Whether the products can run side by side, as one kind of chain.
bool are_alike(std::span<const sdk::Node> products, int axis) {
  const sdk::Node& first = products.front();
  return std::ranges::all_of(products, [&](const sdk::Node& it) {
    const auto feeds = [&](const sdk::Node& other) {
      return &other < &it && (sdk::same_view(other.out, vector_of(it).operand) ||
                              sdk::same_view(other.out, it.in[2]));
    };
    return it.k == it.n && it.block == first.block && (it.blocks() == 1 || it.block % 4 == 0) &&
           it.out.type == first.out.type && it.in[1].stride[axis] == 0 &&
           it.in[1].stride[axis - 1] == 0 && std::ranges::none_of(products, feeds);
  });
}

std::optional<ScanTiling> as_scan(const sdk::Node& loop) {
  const auto first = std::ranges::find_if(loop.children, &sdk::Node::is_sum);
  const auto end = std::find_if_not(first, loop.children.end(), std::mem_fn(&sdk::Node::is_sum));
  if (first == end) return std::nullopt;
  ScanTiling scan{.before = {loop.children.begin(), first},
                  .products = {first, end},
                  .after = {end, loop.children.end()},
                  .width = first->n};
  if (std::ranges::any_of(scan.after, &sdk::Node::is_sum) || !keeps_to_units(loop, scan.width) ||
      !are_alike(scan.products, loop.axis())) {
    return std::nullopt;
  }
  for (const sdk::Node& product : scan.products) {
    const View vector = vector_of(product);
    if (std::ranges::count(scan.vectors, vector) == 0) scan.vectors.push_back(vector);
  }
  return scan;
}

/// Fills in threads and memory, and says whether the device has them.
bool fits(ScanTiling& it, const Target& target) {
  const sdk::Node& product = it.products.front();
  const auto size = static_cast<int64_t>(nnrun_type_size(product.out.type));
  const auto whole_warps = [](int64_t count) { return divide_up(count, cost::warp) * cost::warp; };
  const int64_t points = whole_warps(int64_t{it.rows} * it.units),
                workers = whole_warps(it.workers());
  const int64_t most_threads = target.most_threads();
  if (std::max(points, workers) > most_threads) return false;
  // A thread also has its share of what a team exchanges in registers, for a moment.
  const auto free_registers = [&](int64_t threads) {
    return cost::spare_registers(static_cast<int>(threads)) -
           (it.parts > 1 ? divide_up(it.exchanged() * size / 4, threads) : 0);
  };
  const auto can_hold_weights = [&](int64_t threads) {
    return product.blocks() == 1 &&
           it.own_units * it.padded_width() * size / 4 <= free_registers(threads);
  };
  it.holds_weights = can_hold_weights(std::max(points, workers));
  const bool has_own_workers =
      points + workers <= most_threads && can_hold_weights(points + workers) == it.holds_weights;
  it.first_worker = has_own_workers ? static_cast<int>(points) : 0;
  it.threads = static_cast<int>(std::max(points, it.first_worker + workers));
  if (free_registers(it.threads) < 0) return false;
  const int64_t lines = std::ssize(it.vectors) * it.rows +
                        (it.holds_weights ? 0 : std::ssize(it.products) * it.units);
  it.shared_bytes = size * (lines * it.line() + it.chains() * it.rows * it.units);
  return it.shared_bytes <= target.most_shared_bytes();
}

double step_time(const ScanTiling& it) {
  const sdk::Node& product = it.products.front();
  const auto size = static_cast<int64_t>(nnrun_type_size(product.out.type));
  // Shared memory serves a quad to two threads at once if they lie in one square of four.
  const bool shares_vectors = it.units / it.own_units % 2 == 0;
  const bool shares_weights = shares_vectors && it.rows / it.own_rows % 2 == 0;
  const int quads = it.own_rows * (shares_vectors ? 1 : 2) +
                    (it.holds_weights ? 0 : it.own_units * (shares_weights ? 1 : 2));
  const int chains = it.own_rows * it.own_units;
  constexpr int start_and_result = 8;
  return cost::chains_time(it.workers(), product.block, chains, quads, 0, size) +
         start_and_result * chains +
         cost::maps_time(int64_t{it.rows} * it.units,
                         std::ssize(it.before) + std::ssize(it.after)) +
         (it.parts > 1 ? cost::exchange_time(it.exchanged() * size) : 0);
}

/// Tries each way to deal a work-group's chains out to its threads.
void try_microtiles(ScanTiling it, int64_t steps, const Target& target,
                    std::optional<ScanTiling>& best) {
  const int64_t room = target.compute_units / it.parts;
  const int64_t rounds = divide_up(it.tiles, room);
  it.teams = it.parts == 1 ? it.tiles : divide_up(it.tiles, rounds);
  for (it.own_rows = 1; it.own_rows <= 8; ++it.own_rows) {
    for (it.own_units = 1; it.own_units <= 4; ++it.own_units) {
      if (it.rows % it.own_rows != 0 || it.units % it.own_units != 0 || !fits(it, target)) continue;
      // Reading the weights takes about as long as four steps.
      it.time = cost::launch + static_cast<double>(rounds * (steps + 4)) * step_time(it);
      if (!best || it.time < best->time) best = it;
    }
  }
}

}  // namespace

View vector_of(const sdk::Node& product) {
  sdk::Operand vector = product.in[0];
  std::swap(vector.stride[NNRUN_AXIS_N], vector.stride[NNRUN_AXIS_K]);
  return {vector, 1, product.k};
}

std::optional<ScanTiling> choose_scan_tiling(const sdk::Node& loop, const sdk::Extents& lockstep,
                                             const Target& target) {
  std::optional<ScanTiling> scan = as_scan(loop), best;
  if (!scan) return best;
  const int64_t rows = lockstep[loop.axis() - 1];
  const int64_t most_parts = target.syncs_work_groups ? target.compute_units : 1;
  const int most_points = target.most_threads();
  for (scan->units = 4; scan->units <= std::min<int64_t>(scan->padded_width(), most_points);
       scan->units += 4) {
    if (divide_up(scan->width, scan->units) > most_parts) continue;
    scan->parts = static_cast<int>(divide_up(scan->width, scan->units));
    for (scan->rows = 1; scan->rows <= std::min<int64_t>(rows + 1, most_points / scan->units);
         ++scan->rows) {
      scan->tiles = sdk::volume(lockstep) / rows * divide_up(rows, scan->rows);
      try_microtiles(*scan, loop.count, target, best);
    }
  }
  return best;
}

}  // namespace nnrun::gpu
