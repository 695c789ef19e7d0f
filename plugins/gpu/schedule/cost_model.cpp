#include "gpu/schedule/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "gpu/layout.hpp"

namespace nnrun::gpu::cost {
namespace {

/// For one point, with its share of loads and stores.
double instructions_of(const Node& node) {
  if (node.opcode != NNRUN_MAP) return 5;
  switch (node.function) {
    case NNRUN_SQRT:
    case NNRUN_DIVIDE: return 12;
    case NNRUN_EXP:
    case NNRUN_LOG:
    case NNRUN_LOG1P:
    case NNRUN_TANH:
    case NNRUN_SIGMOID:
    case NNRUN_ERFC: return 19;
    case NNRUN_RANDOM:
    case NNRUN_SHUFFLE: return 60;
    default: return 5;
  }
}

}  // namespace

Time time_of(const Work& work, int64_t work_groups, int resident, const Target& target) {
  const int64_t on_a_unit = sdk::divide_up(work_groups, target.compute_units);
  const auto later_rounds = static_cast<double>(sdk::divide_up(on_a_unit, resident) - 1);
  const double exposed = work.latency / (work.latency + (resident - 1) * work.busy);
  return {work.busy + work.latency,
          static_cast<double>(on_a_unit) * work.busy + work.latency * (1 + later_rounds * exposed)};
}

Work epilogue_work(int64_t points, int64_t nodes, int threads) {
  const auto rounds = static_cast<double>(sdk::divide_up(points, int64_t{4} * threads));
  return {200 + static_cast<double>(points * (10 + 5 * nodes)) / (4 * warp),
          rounds * (nodes > 1 ? memory_latency + 40 * static_cast<double>(nodes) : 100)};
}

double dispatch_time(int64_t points, const Target& target) {
  return static_cast<double>(points) / points_of_thread(points, target) / target.threads;
}

Target share_of(const sdk::Group& group, const sdk::Stage& wave, Target target) {
  const auto work_of = [](const sdk::Group& it) {
    const Node& first = it.nodes.front();
    if (it.kind != sdk::Group::Kind::elements || !first.is_sum()) return 0.0;
    return static_cast<double>(sdk::volume(it.extents)) * static_cast<double>(first.k + 10);
  };
  double all = 0;
  for (const sdk::Group& it : wave.groups) all += work_of(it);
  if (work_of(group) == 0) return target;
  // A small group may still spread out: it is over before the large ones fill the device.
  const double share = std::max(work_of(group) / all, 1.0 / 16);
  target.compute_units = std::max(static_cast<int>(std::lround(share * target.compute_units)), 1);
  return target;
}

double lines_touched(const Operand& term, const sdk::Extents& extents) {
  double lines = 1;
  double points = warp;
  for (const int axis : moving_axes(extents)) {
    const double span = std::clamp(static_cast<double>(extents[axis]), 1.0, std::max(points, 1.0));
    const double bytes = std::abs(static_cast<double>(term.stride[axis])) *
                         static_cast<double>(nnrun_type_size(term.type));
    lines *= std::clamp(span * bytes / 128, 1.0, span);
    points /= span;
  }
  return lines;
}

double chain_latency(int64_t terms) {
  constexpr int loads_in_flight = 32;
  return static_cast<double>(sdk::divide_up(terms, loads_in_flight)) * memory_latency;
}

double traffic_time(double bytes, const Target& target) {
  constexpr double bytes_in_cycle = 10;
  return bytes / bytes_in_cycle / target.compute_units;
}

double launched_time(const Node& node, int64_t rows, const Target& target) {
  constexpr double products_in_cycle = 50;
  const double terms = node.is_sum() ? static_cast<double>(node.k) : 1;
  const double products = static_cast<double>(rows * node.m * node.n) * terms;
  return (node.is_sum() ? launch / 2 : 0) + products / products_in_cycle / target.compute_units;
}

double launched_loop_time(const Node& loop, int64_t rows, const Target& target) {
  // Maps, products and maps again, as kernels that are too short to hide anything.
  double step = 8 * launch, longest_chain = 0;
  for (const Node& node : loop.children) {
    step += launched_time(node, rows, target);
    if (node.is_sum()) longest_chain = std::max(longest_chain, static_cast<double>(node.block));
  }
  return static_cast<double>(loop.count) * (step + 25 * longest_chain);
}

double row_loop_time(const Node& loop, int64_t rows, const Target& target) {
  int64_t threads = warp, terms = 0, weight_bytes = 0;
  for (const Node& node : loop.children) {
    if (!suits_row_kernel(node, rows, true, target)) return std::numeric_limits<double>::infinity();
    threads = std::max(threads, std::min<int64_t>(node.n, target.threads));
    if (!node.is_sum()) continue;
    terms += node.k * sdk::divide_up(node.n, target.threads);
    weight_bytes += node.k * node.n * static_cast<int64_t>(nnrun_type_size(node.out.type));
  }
  const int64_t in_registers = 4 * threads * spare_registers(static_cast<int>(threads));
  const int64_t in_shared = target.most_shared_bytes();
  // A chain waits for each weight that its thread has no register for.
  const int64_t waits = terms * std::max<int64_t>(weight_bytes - in_registers, 0) /
                        std::max<int64_t>(weight_bytes, 1);
  const int64_t step = 250 + 11 * terms / 2 + 16 * waits +
                       std::max<int64_t>(weight_bytes - in_registers - in_shared, 0) / 10;
  const int64_t resident =
      weight_bytes > in_registers ? 1 : target.threads / std::min<int64_t>(threads, target.threads);
  return static_cast<double>(sdk::divide_up(rows, resident * target.compute_units)) *
         static_cast<double>(loop.count) * static_cast<double>(step);
}

double chains_time(int64_t workers, int64_t terms, int chains, int quads, int further_loads,
                   int64_t element_bytes) {
  const int64_t warps = sdk::divide_up(workers, warp), words = element_bytes / 4;
  const auto loads = static_cast<double>(warps * quads * 2);
  const auto issues =
      static_cast<double>(sdk::divide_up(warps, 4) * (4 * chains + quads + further_loads));
  constexpr double four_fma_in_a_row = 18;
  // A lone warp on a scheduler can't hide all of its loads.
  const double four_terms =
      std::max({loads, issues, four_fma_in_a_row}) + std::min(loads, issues) / 4;
  return four_terms * static_cast<double>(words * sdk::divide_up(terms, 4));
}

double maps_time(int64_t points, int64_t maps) {
  return static_cast<double>(200 + maps * (10 + 6 * sdk::divide_up(points, int64_t{4} * warp)));
}

double streaming_time(int64_t bytes, int64_t work_groups, const Target& target) {
  constexpr double of_a_unit = 60, of_each_when_all_read = 45;  // Bytes in a cycle
  const double share = std::min(static_cast<double>(work_groups) / target.compute_units, 1.0);
  return static_cast<double>(bytes) / std::min(of_a_unit, of_each_when_all_read / share);
}

int64_t aligned_line(int64_t count) {
  const int64_t unit = count > warp ? warp : 4;
  return sdk::divide_up(count, unit) * unit;
}

double misalignment_time(int64_t bytes, bool in_quads) {
  return static_cast<double>(bytes) / (in_quads ? 60 : 10);
}

double pipeline_time(double work, const Stream& stream, int64_t work_groups, const Target& target) {
  const int64_t bytes = stream.bytes * (stream.is_by_element ? 6 : 1);
  const auto turns = static_cast<double>(stream.turns);
  const double stores = static_cast<double>(bytes) / (stream.has_padded_lines ? 26 : 190);
  const double fetching =
      streaming_time(bytes, work_groups, target) + (stream.stages > 2 ? 0 : turns * memory_latency);
  return std::max(1.2 * work + stores + turns * 120, fetching) + fetching / 100;
}

Work points_work(const sdk::Group& group, int threads, bool reads_global) {
  const Node& first = group.nodes.front();
  const int64_t points = sdk::volume(group.extents), terms = first.is_sum() ? first.k : 0;
  const int64_t rounds = sdk::divide_up(points, threads);
  double instructions = 20 + 8 * static_cast<double>(terms);
  for (const Node& node : group.nodes) instructions += instructions_of(node);
  const double wait = reads_global ? memory_latency / 2 : 50;
  return {static_cast<double>(sdk::divide_up(points, warp)) * instructions / 4,
          120 + static_cast<double>(sdk::divide_up(rounds, points_in_flight)) * wait +
              static_cast<double>(terms) * 7};
}

double row_kernel_time(const std::vector<Node>& nodes, int64_t rows, const Target& target) {
  int64_t terms = 0, weight_bytes = 0, threads = warp;
  for (const Node& node : nodes) {
    // A sum's terms were results first.
    const int64_t width = std::max(node.n, node.is_sum() ? node.k : 0);
    threads = std::max(threads, std::min<int64_t>(width, target.threads));
    if (!node.is_sum()) continue;
    terms += (node.k + 10) * sdk::divide_up(node.m * node.n, std::max<int64_t>(threads, warp));
    weight_bytes += node.k * node.n * static_cast<int64_t>(nnrun_type_size(node.out.type));
  }
  const int64_t on_a_unit = sdk::divide_up(rows, target.compute_units);
  const int64_t rounds = sdk::divide_up(on_a_unit * threads, 512);
  const bool holds_weights =
      weight_bytes <= 4 * threads * spare_registers(static_cast<int>(threads));
  // Every warp reads every term, even for one result.
  const int64_t of_term = std::max(6 * rounds, on_a_unit * sdk::divide_up(threads, warp));
  return 2 * memory_latency + static_cast<double>(terms * of_term) +
         2 * streaming_time(weight_bytes * sdk::divide_up(on_a_unit, holds_weights ? rounds : 1),
                            rows, target);
}

double exchange_time(int64_t bytes) { return 2 * memory_latency + static_cast<double>(bytes) / 30; }

int64_t spare_registers(int threads) {
  return std::min(176, 512 / static_cast<int>(sdk::divide_up(threads, 4 * warp)) / 8 * 8 - 40);
}

bool suits_row_kernel(const Node& node, int64_t rows, bool in_loop, const Target& target) {
  if (node.m * node.n > int64_t{most_slots} * target.threads || !node.folds.empty()) return false;
  // Threads for an outer product, or for all steps at once, would idle through the rest of the row.
  if (!in_loop && node.m > 1 && node.m * node.n > 128) return false;
  // Many wide rows would be taken one after another.
  if (!node.is_sum()) return in_loop || node.n <= 128 || rows * node.n < 1 << 19;
  // Each row reads all the weights for itself, which beats a launch at each step for very long.
  if (in_loop) return node.m * node.n * node.k <= 1 << 18;
  // Long chains would run one after another, where a launch has them side by side.
  if (node.k > 1024) return false;
  // Set apart, it also cuts the row kernel in two.
  const auto bytes = static_cast<double>(rows * node.m * (node.k + node.n)) *
                     static_cast<double>(nnrun_type_size(node.out.type));
  const double apart = 1.5 * launch + launched_time(node, rows, target) +
                       traffic_time(bytes, target) + chain_latency(node.block);
  return row_kernel_time({node}, rows, target) < apart;
}

bool suits_one_thread_for_all_gates(const Node& loop) {
  int64_t bytes = 0;
  for (const Node& node : loop.children) {
    if (!node.is_sum()) continue;
    // A row kernel reads a very short vector element by element.
    if (node.k <= 8 || node.n > 2 * warp) return false;
    bytes += node.k * static_cast<int64_t>(nnrun_type_size(node.out.type));
  }
  return bytes <= 400;
}

bool is_long_chain(const Node& sum) { return sum.block >= 32; }

bool suits_streaming(const Node& product) { return product.n >= 8 && product.k >= 4; }

bool suits_cache_lines(const Node& product) {
  return std::min(product.n, product.k) > 2 * int64_t{warp} && product.n * product.k <= 1 << 18;
}

bool suits_preloading(int64_t count) { return count <= 4096; }

bool suits_library(double products) { return products >= 1 << 27; }

bool suits_staging(const Node& sum, int64_t bytes, const Target& target) {
  return sum.block >= 64 && bytes >= int64_t{64 << 10} * target.compute_units;
}

bool suits_early_start(double duration) {
  // It saves part of a launch, but work-groups crowd onto the units that are free first.
  return duration < 2.3 * launch;
}

int lanes_for(int64_t points, int threads, int most) {
  while (most > 1 && 3 * points < int64_t{2} * most * threads) most /= 2;
  return most;
}

int points_of_thread(int64_t points, const Target& target) {
  return points > int64_t{target.compute_units} * 2048 ? 4 : 1;
}

}  // namespace nnrun::gpu::cost
