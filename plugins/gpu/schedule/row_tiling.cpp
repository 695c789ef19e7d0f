#include "gpu/schedule/row_tiling.hpp"

#include <algorithm>

#include "gpu/flags.hpp"
#include "gpu/layout.hpp"

namespace nnrun::gpu {
namespace {

using sdk::divide_up;

SharedLayout layout_of(const RowTilePlan& tile) {
  std::vector<bool> is_shared(tile.plan.buffers.size());
  for (size_t buffer = tile.first_shared; buffer < is_shared.size(); ++buffer) {
    is_shared[buffer] = !tile.plan.is_private[buffer];
  }
  return lay_out_shared(tile.plan, is_shared);
}

double time_of(const StreamedGemm& it, const Node& gemm, const RowTiling& tiling,
               const Target& target) {
  const auto size = static_cast<int64_t>(nnrun_type_size(gemm.out.type));
  const int down = tiling.rows / it.own_rows;
  // Along n, each term takes a load for the columns beyond a worker's quads.
  const int beyond_quads = it.lines.run_along_k ? 0 : it.own_columns % 4;
  const int weight_quads = it.own_columns * (down % 2 == 0 ? 1 : 2);
  const double chains =
      cost::chains_time(int64_t{down} * it.across, gemm.k, it.own_rows * it.own_columns,
                        it.own_rows + weight_quads, beyond_quads > 0 ? 4 - beyond_quads : 0, size);
  const cost::Stream stream{.bytes = gemm.k * gemm.n * size / it.passes,
                            .turns = it.stages_in_pass,
                            .stages = tiling.stages,
                            .is_by_element = !it.lines.is_aligned,
                            .has_padded_lines = it.lines.run_along_k && !it.is_swizzled()};
  return static_cast<double>(it.passes) *
         cost::pipeline_time(chains, stream, tiling.work_groups, target);
}

/// Given a worker's chains, fills in the rest, with a multiple of `unit` workers side by side. It
/// fails if no stage has room.
bool complete(StreamedGemm& it, int unit, const Node& gemm, const RowTiling& tiling,
              const Target& target) {
  const auto size = static_cast<int64_t>(nnrun_type_size(gemm.out.type));
  const int down = tiling.rows / it.own_rows;
  const int most_across = (tiling.threads - tiling.fetchers) / down / unit * unit;
  if (most_across == 0) return false;
  it.passes = divide_up(gemm.n, int64_t{most_across} * it.own_columns);
  it.across = static_cast<int>(divide_up(gemm.n, it.passes * it.own_columns * unit)) * unit;
  const auto is_too_deep = [&] {
    return it.stage_count() * size > tiling.stage_bytes ||
           (it.depth > 4 && it.depth >= 2 * gemm.k) ||
           (gemm.blocks() > 1 && gemm.block % it.depth != 0);
  };
  for (it.depth = 128; it.depth >= 4 && is_too_deep();) it.depth /= 2;
  if (it.depth < 4) return false;
  it.stages_in_pass = divide_up(gemm.k, it.depth);

  it.time = time_of(it, gemm, tiling, target);
  return true;
}

std::optional<StreamedGemm> choose_gemm(const Node& gemm, const RowTiling& tiling,
                                        const Target& target) {
  std::optional<StreamedGemm> best;
  const int most_chains = 288 / static_cast<int>(nnrun_type_size(gemm.out.type));
  const WeightLines lines(gemm, tiling.plan.buffers[gemm.in[1].buffer]);
  for (int own_rows = 1; own_rows <= 8; ++own_rows) {
    for (const int own_columns : {1, 2, 4, 5, 6, 8, 9, 10}) {
      if (tiling.rows % own_rows != 0 || own_rows * own_columns > most_chains) continue;
      // Whole quads of columns and pairs of workers, or enough to swizzle.
      for (const int unit : {own_columns % 2 == 0 ? 2 : 4, 8}) {
        StreamedGemm it{lines, own_rows, own_columns};
        if (complete(it, unit, gemm, tiling, target) && (!best || it.time < best->time)) best = it;
      }
    }
  }
  return best;
}

cost::Work work_of(const sdk::Group& group, const RowTiling& tiling) {
  const bool reads_global = std::ranges::any_of(group.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.in, [&](const Operand& it) {
      return it.buffer >= 0 && it.buffer < tiling.first_shared;
    });
  });
  return cost::points_work(group, tiling.threads, reads_global);
}

/// Gives the ring the shared memory that is left, and finds the time.
bool schedule(RowTiling& tiling, const Target& target) {
  constexpr int64_t largest_stage = 37 << 10;
  tiling.gemms.clear();
  const int64_t room = target.most_shared_bytes() - tiling.layout.bytes;
  tiling.stage_bytes =
      std::min(padded_for_shared(room / tiling.stages) - padded_for_shared(1), largest_stage);
  bool fits = true;
  int64_t largest = 0;
  double time = 0;
  sdk::for_each_wave(tiling.plan.stages, [&](const sdk::Stage& wave) {
    cost::Work points;
    for (const sdk::Group& group : wave.groups) {
      const Node& first = group.nodes.front();
      if (!first.has(is_streamed)) {
        points.add_beside(work_of(group, tiling));
      } else if (const std::optional<StreamedGemm> gemm = choose_gemm(first, tiling, target)) {
        tiling.gemms.push_back(*gemm);
        time += gemm->time;
        largest = std::max(
            largest, gemm->stage_count() * static_cast<int64_t>(nnrun_type_size(first.out.type)));
      } else {
        fits = false;
      }
    }
    time += points.busy + points.latency;
  });
  tiling.stage_bytes = padded_for_shared(largest);
  tiling.time = static_cast<double>(divide_up(tiling.work_groups, target.compute_units)) * time;
  return fits;
}

}  // namespace

WeightLines::WeightLines(const Node& gemm, const sdk::Buffer& weights) {
  const Operand& it = gemm.in[1];
  run_along_k = std::abs(it.stride[NNRUN_AXIS_K]) < std::abs(it.stride[NNRUN_AXIS_N]);
  const int along = run_along_k ? NNRUN_AXIS_K : NNRUN_AXIS_N;
  stride = it.stride[along];
  line_stride = it.stride[run_along_k ? NNRUN_AXIS_N : NNRUN_AXIS_K];
  // A copy may take up to three elements past a line's end, which the buffer must then have.
  is_aligned = loads_in_quads(it, along) &&
               ((run_along_k ? gemm.k : gemm.n) % 4 == 0 || weights.total_count % 4 == 0);
}

int64_t StreamedGemm::line() const {
  if (!lines.run_along_k) return cost::aligned_line(columns());
  return is_swizzled() ? depth : padded_line(depth);
}

std::optional<RowTiling> choose_row_tiling(std::span<const Node> nodes,
                                           const std::vector<sdk::Buffer>& buffers,
                                           const std::vector<bool>& outlives,
                                           const sdk::Extents& lockstep, const Target& target) {
  const int64_t all_rows = lockstep[nodes.front().axis() - 1];
  const int fetchers = target.threads / 2;
  const int threads = std::clamp(target.unit_threads, target.threads, 3 * fetchers);
  std::optional<RowTiling> best;
  if (fetchers == 0) return best;
  for (const int rows : {2, 4, 6, 8, 10, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 128}) {
    if (rows >= 2 * all_rows) break;
    for (const bool is_frugal : {false, true}) {
      RowTiling tiling{plan_row_tile(nodes, buffers, outlives, rows, is_frugal), rows, threads,
                       fetchers};
      tiling.layout = layout_of(tiling);
      tiling.work_groups = sdk::volume(lockstep) / all_rows * divide_up(all_rows, rows);
      for (tiling.stages = target.copies_in_background ? 3 : 2; tiling.stages >= 2;
           --tiling.stages) {
        if (schedule(tiling, target) && (!best || tiling.time < best->time)) best = tiling;
      }
    }
  }
  return best;
}

}  // namespace nnrun::gpu
