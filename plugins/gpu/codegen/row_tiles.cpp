#include <fmt/format.h>

#include "gpu/codegen/epilogue.hpp"
#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/schedule/row_tiling.hpp"

namespace nnrun::gpu {
namespace {

class RowTileWriter {
 public:
  RowTileWriter(const sdk::Group& group, const RowTiling& tiling, const Target& target)
      : group_(group),
        tiling_(tiling),
        target_(target),
        row_axis_(group.nodes.front().axis() - 1),
        all_rows_(group.extents[row_axis_]) {
    sdk::for_each_wave(tiling.plan.stages, [&](const sdk::Stage& wave) {
      for (const sdk::Group& it : wave.groups) {
        if (!it.nodes.front().has(is_streamed)) continue;
        const StreamedGemm& gemm = tiling.gemms[gemms_.size()];
        const int64_t first = gemms_.empty() ? 0 : gemms_.back().end;
        gemms_.push_back(
            {it.nodes.front(), gemm, first, first + gemm.passes * gemm.stages_in_pass});
      }
    });
  }

  Fragment write() {
    std::string waves;
    sdk::for_each_wave(tiling_.plan.stages,
                       [&](const sdk::Stage& wave) { waves += write_wave(wave); });
    std::erase_if(buffers_, [&](int buffer) { return buffer >= tiling_.first_shared; });
    std::vector<int> outer_axes = moving_axes(group_.extents);
    std::erase(outer_axes, row_axis_);
    return {.code = fill("row_tile.cl", {{"ROWS", tiling_.rows},
                                         {"ROW", axis_name(row_axis_)},
                                         {"ALL_ROWS", all_rows_},
                                         {"LOCATE", locate(outer_axes, group_.extents)},
                                         {"POINTERS", declare_shared(tiling_.layout, tiling_.plan)},
                                         {"RING", tiling_.layout.bytes / 4},
                                         {"STAGES", tiling_.stages},
                                         {"THREADS", tiling_.threads},
                                         {"FETCHERS", tiling_.fetchers},
                                         {"STAGE_WORDS", tiling_.stage_bytes / 4},
                                         {"FETCH", fetch(0, tiling_.stages - 1)},
                                         {"WAVES", waves}}),
            .description = describe(),
            .work_groups = tiling_.work_groups,
            .threads = tiling_.threads,
            .shared_bytes = tiling_.layout.bytes + tiling_.stages * tiling_.stage_bytes,
            .resident = 1,
            .duration = tiling_.time,
            .buffers = buffers_};
  }

 private:
  /// A GEMM, and its run of the turns in which the ring's stages are filled.
  struct Stream {
    const Node& node;
    const StreamedGemm& gemm;
    int64_t first, end;
  };

  std::string describe() const {
    std::string text = fmt::format("tiles of {} rows; GEMMs, a thread:", tiling_.rows);
    for (const StreamedGemm& it : tiling_.gemms) {
      text += fmt::format(" {}x{}x{} {},", it.own_rows, it.own_columns, it.depth,
                          it.is_swizzled()      ? "swizzled"
                          : it.lines.is_aligned ? "aligned"
                                                : "by element");
    }
    text.pop_back();
    return text;
  }

  Fillings describe(const Stream& it) const {
    Fillings fillings = describe_sum(it.node, 1);
    fillings.insert({{"THREADS", tiling_.threads},
                     {"FIRST", it.first},
                     {"END", it.end},
                     {"WIDTH", it.node.n},
                     {"COLUMNS", it.gemm.columns()},
                     {"DEPTH", it.gemm.depth},
                     {"TURNS_IN_PASS", it.gemm.stages_in_pass},
                     {"STAGE_LINE", it.gemm.line()},
                     {"ALONG_K", it.gemm.lines.run_along_k},
                     {"SWIZZLE", it.gemm.is_swizzled() ? 7 : 0}});
    return fillings;
  }

  /// Fills the stage of the turn `fetched`, which lies in [first, end).
  std::string fetch(int64_t first, int64_t end) {
    std::string text;
    for (const Stream& it : gemms_) {
      if (it.end <= first || it.first >= end) continue;
      const Operand& weights = it.node.in[1];
      const WeightLines& lines = it.gemm.lines;
      buffers_.insert(weights.buffer);
      Fillings fillings = describe(it);
      // Unrolled for a whole stage of aligned copies, their addresses cost next to nothing.
      fillings.insert({{"COPIED", lines.is_aligned ? "int4" : type_name(weights.type)},
                       {"ELEMENT", element(weights)},
                       {"STRIDE", lines.stride},
                       {"LINE_STRIDE", lines.line_stride},
                       {"FETCH_UNROLL", !target_.unrolls   ? 1
                                        : lines.is_aligned ? 32
                                                           : 16}});
      text += fill("row_tile_fetch.cl", fillings);
    }
    return text;
  }

  std::string write_gemm(const Stream& it) {
    const int chains = it.gemm.own_rows * it.gemm.own_columns;
    Fillings fillings = describe(it);
    fillings.insert({{"OWN_ROWS", it.gemm.own_rows},
                     {"OWN_COLUMNS", it.gemm.own_columns},
                     {"RUN", it.gemm.lines.run_along_k || it.gemm.own_columns % 2 != 0 ? 1 : 2},
                     {"FIRST_TERM", element(it.node.in[0])},
                     {"A_LINE", it.node.in[0].stride[NNRUN_AXIS_M]},
                     {"RESULT", element(it.node.out)},
                     {"UNROLL", target_.unrolls ? std::clamp(64 / chains, 2, 4) : 1},
                     {"FETCH", fetch(it.first + tiling_.stages - 1, it.end + tiling_.stages - 1)}});
    return fill("row_tile_gemm.cl", fillings);
  }

  /// The reads and the rest of `together` runs for each thread, from `first_point` on.
  std::pair<std::string, std::string> write_points(const sdk::Group& group, int together,
                                                   const Lanes& lanes) {
    const Node& first = group.nodes.front();
    const bool is_ragged = all_rows_ % tiling_.rows != 0 && !first.has(is_for_all_rows);
    std::string loads, finishes;
    for (int number = 0; number < together; ++number) {
      const Epilogue epilogue =
          write_epilogue(group, tiling_.plan, buffers_, fmt::format("_{}", suffixes_++), lanes);
      const auto at_point = [&](const std::string& work) {
        return fill("row_tile_point.cl", {{"NUMBER", number * tiling_.threads},
                                          {"THREADS", tiling_.threads},
                                          {"TOGETHER", together},
                                          {"HEIGHT", first.m},
                                          {"WIDTH", first.n},
                                          {"LANES", lanes.count},
                                          {"RAGGED", is_ragged},
                                          {"WORK", work}});
      };
      loads += epilogue.declarations + at_point(epilogue.loads);
      finishes +=
          at_point(lanes.each(sum_at_point(first, target_.unrolls ? 32 : 1) + epilogue.finish) +
                   epilogue.stores);
    }
    return {loads, finishes};
  }

  std::string write_wave(const sdk::Stage& wave) {
    // The small groups share one wait for memory.
    std::string gemms, early_loads, small, large;
    for (const sdk::Group& group : wave.groups) {
      const Node& first = group.nodes.front();
      if (first.has(is_streamed)) {
        gemms += write_gemm(gemms_[gemms_written_++]);
        continue;
      }
      const bool is_long_sum = first.is_sum() && first.k > 8;
      const Lanes lanes{is_long_sum
                            ? 1
                            : cost::lanes_for(first.m * first.n, tiling_.threads,
                                              most_lanes(group, tiling_.plan, NNRUN_AXIS_N)),
                        NNRUN_AXIS_N, tiling_.first_shared};
      const int64_t runs = first.m * first.n / lanes.count;
      const int64_t rounds = sdk::divide_up(runs, tiling_.threads);
      const int64_t most =
          target_.unrolls && !is_long_sum ? cost::points_in_flight / lanes.count : 1;
      const auto together = static_cast<int>(sdk::divide_up(rounds, sdk::divide_up(rounds, most)));
      const auto [loads, finishes] = write_points(group, together, lanes);
      if (together == rounds) {
        early_loads += loads;
        small += finishes;
      } else {
        large += fmt::format(
            "#pragma unroll 1\nfor (int first_point = 0; first_point < {}; first_point += {}) "
            "{{\n{}{}}}\n",
            runs, together * tiling_.threads, loads, finishes);
      }
    }
    return fmt::format("{{\nconst int first_point = 0;\n{}{}{}{}}}\nFULL_BARRIER({});\n", gemms,
                       early_loads, small, large, tiling_.threads);
  }

  const sdk::Group& group_;
  const RowTiling& tiling_;
  const Target& target_;
  int row_axis_;
  int64_t all_rows_;
  std::vector<Stream> gemms_;
  size_t gemms_written_ = 0;
  int suffixes_ = 0;
  std::set<int> buffers_;
};

}  // namespace

Fragment write_row_tile(const sdk::Group& group, const RowTiling& tiling, const Target& target) {
  return RowTileWriter(group, tiling, target).write();
}

}  // namespace nnrun::gpu
