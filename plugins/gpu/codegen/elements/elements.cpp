#include "gpu/codegen/elements/elements.hpp"

#include <fmt/format.h>

namespace nnrun::gpu {
namespace {

/// In a large map a thread has several runs of points, and reads for all before it writes for any.
Fragment write_map(const sdk::Group& group, const sdk::Plan& plan, const Target& target) {
  sdk::Extents runs = group.extents;
  const int axis = runs[NNRUN_AXIS_N] > 1 ? NNRUN_AXIS_N : NNRUN_AXIS_M;
  const int wanted = cost::points_of_thread(sdk::volume(runs), target);
  const Lanes lanes{std::min(wanted, most_lanes(group, plan, axis)), axis};
  const int64_t own = target.unrolls ? wanted / lanes.count : 1;
  runs[axis] /= lanes.count;
  const int64_t points = sdk::volume(runs);
  const bool is_ragged = points % (own * target.threads) != 0;
  const auto at_run = [&](Code& code, int number, const Code& work) {
    code.scope([&] {
      const Expr point =
          code.let("point", (var::group * own + number) * target.threads + var::thread);
      locate(code, is_ragged ? guarded(point, points - 1) : point, moving_axes(runs), runs);
      code.when(point < points && is_wanted(group), [&] {
        code.bind(var::axis(axis), runs[axis] > 1 ? var::axis(axis) * lanes.count : 0);
        code += work;
      });
    });
  };
  Code loads, finishes;
  for (int number = 0; number < own; ++number) {
    const Epilogue epilogue = write_epilogue(group, plan, lanes);
    loads += epilogue.declarations;
    at_run(loads, number, epilogue.loads);
    at_run(finishes, number, lanes.each(epilogue.finish) + epilogue.stores);
  }
  return {.code = std::move(loads) + std::move(finishes),
          .description = lanes.count > 1 ? "map in vectors" : "map",
          .work_groups = sdk::divide_up(points, own * target.threads),
          .threads = target.threads};
}

std::string describe(const Tiling& tiling) {
  if (!tiling.tile) {
    return fmt::format("{} sum in {} slices", tiling.staged_input ? "staged" : "direct",
                       tiling.slices);
  }
  const Tile& tile = *tiling.tile;
  return fmt::format("GEMM in {}{} slices, tile {}x{}x{}, {}x{} a thread, {}{}", tiling.slices,
                     tiling.busy_share < 1 ? " uneven" : "", tile.rows, tile.columns, tile.depth,
                     tile.own_rows, tile.own_columns, tiling.is_copied() ? "copied" : "fetched",
                     tiling.shared_tree ? ", shared tree" : "");
}

}  // namespace

Fragment write_elements(const sdk::Group& group, const sdk::Plan& plan, const Target& target) {
  const Node& sum = group.nodes.front();
  if (!sum.is_sum()) return write_map(group, plan, target);
  const Tiling tiling = choose_tiling(group, target);
  const std::string folds = sum.folds.empty() ? "" : fmt::format(", {} folds", sum.folds.size());
  return {.code = (tiling.tile ? write_tiled_gemm : write_direct_sum)(group, plan, tiling, target),
          .description = describe(tiling) + folds,
          .work_groups = tiling.work_groups,
          .threads = tiling.threads,
          .shared_bytes = tiling.shared_bytes,
          .resident = tiling.tile ? tiling.resident : 0,
          .duration = tiling.time.of_work_group,
          .uses_tensor_cores = tiling.tile && tiling.tile->on_tensor_cores};
}

}  // namespace nnrun::gpu
