// A work-group takes a tile of rows through all of a loop's instructions, wave after wave.
#include <fmt/format.h>

#include "gpu/codegen/epilogue.hpp"
#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/row_tiles/streamed_gemm.hpp"
#include "gpu/flags.hpp"

namespace nnrun::gpu {
namespace {

class RowTileWriter {
 public:
  RowTileWriter(const sdk::Group& group, const RowTiling& tiling, const Target& target)
      : group_(group),
        tiling_(tiling),
        unrolls_(target.unrolls),
        row_axis_(group.nodes.front().axis() - 1),
        all_rows_(group.extents[row_axis_]) {}

  Code write() && {
    const int64_t row_tiles = sdk::divide_up(all_rows_, tiling_.rows);
    const Expr& first_row = var::axis(row_axis_);
    code_.bind(first_row, var::group % row_tiles * tiling_.rows);
    last_row_ = code_.let("last_row", as_int(least(all_rows_ - first_row, tiling_.rows) - 1));
    std::vector<int> outer_axes = moving_axes(group_.extents);
    std::erase(outer_axes, row_axis_);
    locate(code_, var::group / row_tiles, outer_axes, group_.extents);
    code_ += bind_shared(tiling_.layout, tiling_.plan);
    WeightRing ring(code_, tiling_, unrolls_);
    sdk::for_each_wave(tiling_.plan.stages, [&](const sdk::Stage& wave) {
      code_.scope([&] { write_wave(wave, ring); });
      code_.run(Op::full_barrier, {tiling_.threads});
    });
    return std::move(code_);
  }

 private:
  /// The reads and the rest of `together` runs of points for each thread.
  void write_runs(const sdk::Group& group, const Expr& first_run, int64_t together,
                  const Lanes& lanes, Code& loads, Code& finishes) const {
    const Node& first = group.nodes.front();
    const bool is_ragged = all_rows_ % tiling_.rows != 0 && !first.has(is_for_all_rows);
    const int64_t in_row = first.n / lanes.count;
    const bool is_whole = !is_ragged && first.m * in_row % (together * tiling_.threads) == 0;
    const Expr last = is_ragged ? last_row_ : first.m - 1;
    for (int64_t number = 0; number < together; ++number) {
      const auto at_run = [&](Code& code, const Code& work) {
        code.scope([&] {
          const Expr place =
              code.let("place", as_unsigned(first_run + number * tiling_.threads + var::thread));
          const Expr row = code.let("row", as_int(place / in_row));
          code.bind(var::n, place % in_row * lanes.count);
          code.bind(var::m, guarded(row, last));
          code.when(is_whole || row <= last, work);
        });
      };
      const Epilogue epilogue = write_epilogue(group, tiling_.plan, lanes);
      loads += epilogue.declarations;
      at_run(loads, epilogue.loads);
      at_run(finishes,
             lanes.each(epilogue.sum_and_finish(first, unrolls_ ? 32 : 1)) + epilogue.stores);
    }
  }

  void write_wave(const sdk::Stage& wave, WeightRing& ring) {
    // The small groups share one wait for memory.
    Code early_loads, small, large;
    for (const sdk::Group& group : wave.groups) {
      const Node& first = group.nodes.front();
      if (first.has(is_streamed)) {
        ring.write_next_gemm();
        continue;
      }
      const bool is_long_sum = first.is_sum() && first.k > 8;
      const Lanes lanes{is_long_sum
                            ? 1
                            : cost::lanes_for(first.m * first.n, tiling_.threads,
                                              most_lanes(group, tiling_.plan, NNRUN_AXIS_N))};
      const int64_t runs = first.m * first.n / lanes.count;
      const int64_t rounds = sdk::divide_up(runs, tiling_.threads);
      const int64_t most = unrolls_ && !is_long_sum ? cost::points_in_flight / lanes.count : 1;
      const int64_t together = sdk::divide_up(rounds, sdk::divide_up(rounds, most));
      if (together == rounds) {
        write_runs(group, 0, together, lanes, early_loads, small);
        continue;
      }
      large.loop("first_run", {.end = runs, .step = together * tiling_.threads},
                 [&](const Expr& at) {
                   Code finishes;
                   write_runs(group, at, together, lanes, large, finishes);
                   large += std::move(finishes);
                 });
    }
    code_ += std::move(early_loads) + std::move(small) + std::move(large);
  }

  const sdk::Group& group_;
  const RowTiling& tiling_;
  bool unrolls_;
  int row_axis_;
  int64_t all_rows_;
  Code code_;
  Expr last_row_;
};

std::string describe(const RowTiling& tiling) {
  std::string text = fmt::format("tiles of {} rows; GEMMs, a thread:", tiling.rows);
  for (const StreamedGemm& it : tiling.gemms) {
    text += fmt::format(" {}x{}x{} {},", it.own_rows, it.own_columns, it.depth,
                        it.is_swizzled()      ? "swizzled"
                        : it.lines.is_aligned ? "aligned"
                                              : "by element");
  }
  text.pop_back();
  return text;
}

}  // namespace

Fragment write_row_tile(const sdk::Group& group, const RowTiling& tiling, const Target& target) {
  return {.code = RowTileWriter(group, tiling, target).write(),
          .description = describe(tiling),
          .work_groups = tiling.work_groups,
          .threads = tiling.threads,
          .shared_bytes = tiling.layout.bytes + tiling.stages * tiling.stage_bytes,
          .resident = 1,
          .duration = tiling.time};
}

}  // namespace nnrun::gpu
