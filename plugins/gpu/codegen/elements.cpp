#include <fmt/format.h>

#include <tuple>

#include "gpu/codegen/epilogue.hpp"
#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/schedule/tiling.hpp"

namespace nnrun::gpu {
namespace {

using sdk::divide_up;

class ElementWriter {
 public:
  ElementWriter(const sdk::Group& group, const sdk::Plan& plan, const Target& target)
      : group_(group), plan_(plan), target_(target), sum_(group.nodes.front()) {}

  Fragment write() {
    fragment_.threads = target_.threads;
    if (!sum_.is_sum()) {
      write_map();
      return fragment_;
    }
    tiling_ = choose_tiling(group_, target_);
    fragment_.threads = tiling_.threads;
    fragment_.work_groups = tiling_.work_groups;
    fragment_.shared_bytes = tiling_.shared_bytes;
    fragment_.resident = tiling_.tile ? tiling_.resident : 0;
    fragment_.duration = tiling_.time.of_work_group;
    tiling_.tile ? write_tiled(*tiling_.tile) : write_direct();
    if (!sum_.folds.empty()) fragment_.description += fmt::format(", {} folds", sum_.folds.size());
    return fragment_;
  }

 private:
  /// Whether a point's result is wanted.
  const char* matters() const {
    return group_.lower && sum_.m > 1 && sum_.n > 1 ? "n <= m" : "true";
  }

  /// In a large map a thread has several points, and reads for all before it writes for any.
  void write_map() {
    sdk::Extents runs = group_.extents;
    const int axis = runs[NNRUN_AXIS_N] > 1 ? NNRUN_AXIS_N : NNRUN_AXIS_M;
    const int wanted = cost::points_of_thread(sdk::volume(runs), target_);
    const Lanes lanes{std::min(wanted, most_lanes(group_, plan_, axis)), axis};
    const int own = target_.unrolls ? wanted / lanes.count : 1;
    runs[axis] /= lanes.count;
    const int64_t points = sdk::volume(runs);
    std::string loads, finishes;
    for (int number = 0; number < own; ++number) {
      const Epilogue epilogue =
          write_epilogue(group_, plan_, fragment_.buffers, fmt::format("_{}", number), lanes);
      const auto at_point = [&](const std::string& work) {
        return fill("map.cl", {{"THREADS", fragment_.threads},
                               {"OWN", own},
                               {"NUMBER", number},
                               {"POINTS", points},
                               {"MATTERS", matters()},
                               {"LOCATE", locate(moving_axes(runs), runs)},
                               {"AXIS", axis_name(axis)},
                               {"RUN", runs[axis] > 1 ? axis_name(axis) : "0"},
                               {"LANES", lanes.count},
                               {"WORK", work}});
      };
      loads += epilogue.declarations + at_point(epilogue.loads);
      finishes += at_point(lanes.each(epilogue.finish) + epilogue.stores);
    }
    fragment_.description = lanes.count > 1 ? "map in vectors" : "map";
    fragment_.work_groups = divide_up(points, int64_t{own} * target_.threads);
    fragment_.code = loads + finishes;
  }

  std::string join_slices(const char* place, int apart) const {
    Fillings fillings = describe_sum(sum_, tiling_.slices);
    fillings.insert({{"PLACE", place}, {"APART", apart}});
    return fill("join_slices.cl", fillings);
  }

  /// Where each thread walks along a line of its own, a load costs the same whatever its width.
  SliceSum direct_slice() const {
    SliceSum slice{.result = "sum",
                   .a = term_element(sum_, 0),
                   .b = term_element(sum_, 1),
                   .c = element(sum_.in[2]),
                   .slices = tiling_.slices,
                   .unroll = target_.unrolls ? 32 : 1};
    for (const auto& [input, name, value] :
         {std::tuple(0, "a_run", &slice.a), std::tuple(1, "b_run", &slice.b)}) {
      if (!reads_in_quads(sum_, input)) continue;
      const Operand& term = sum_.in[input];
      slice.run = 4;
      slice.read_run += fmt::format(
          "{0} {1}[4];\nLOAD4(GLOBAL, {0}, {1}, &{2});\n", type_name(term.type), name,
          tiling_.staged_input == input ? "*staged"
                                        : term_element(sum_, input, {.k = "run_start"}));
      *value = fmt::format("{}[lane]", name);
    }
    if (slice.run > 1 && target_.unrolls) slice.unroll = 64;
    return slice;
  }

  std::string sum_own_slice(Fillings fillings) const {
    const SliceSum slice = direct_slice();
    if (!tiling_.staged_input) return fmt::format("if (inside) {{\n{}}}", sum_slice(sum_, slice));
    fillings.insert({{"THREADS", fragment_.threads},
                     {"STAGES", tiling_.stages},
                     {"ELEMENT", element(sum_.in[*tiling_.staged_input])},
                     {"START", chain_start(sum_, slice.c)},
                     {"READ_RUN", slice.read_run},
                     {"STEP", chain_step(sum_, slice)}});
    return fill("staged_chain.cu", fillings);
  }

  void write_direct() {
    const Epilogue epilogue = write_epilogue(group_, plan_, fragment_.buffers);
    const int outputs = target_.threads / tiling_.slices;
    Fillings fillings = describe_sum(sum_, tiling_.slices);
    fillings.insert({
        {"OUTPUTS", outputs},
        {"MATTERS", matters()},
        {"POINTS", sdk::volume(group_.extents)},
        {"LOCATE", locate(moving_axes(group_.extents), group_.extents)},
        {"LOADS", fmt::format("{}if (finishes) {{\n{}}}", epilogue.declarations, epilogue.loads)},
        {"JOIN_SLICES", join_slices("place", outputs)},
        {"FINISH", epilogue.finish + epilogue.stores},
    });
    fillings.emplace("SUM_BLOCKS", sum_own_slice(fillings));
    fragment_.description = fmt::format("{} sum in {} slices",
                                        tiling_.staged_input ? "staged" : "direct", tiling_.slices);
    fragment_.code = fill("direct_sum.cl", fillings);
  }

  /// Whether some step has terms past a block's end.
  bool is_ragged(const Tile& tile) const {
    return sum_.block % tile.depth != 0 || tiling_.steps * tile.depth * tiling_.slices != sum_.k;
  }

  /// For tile_fetch.cl and tile_deposit.cl.
  Fillings describe_operand(const Tile& tile, bool is_a) const {
    const int input = is_a ? 0 : 1;
    const Operand& operand = sum_.in[input];
    const int axis = is_a ? tiling_.row_axis : tiling_.column_axis;
    const int side = is_a ? tile.rows : tile.columns;
    const int64_t extent = group_.extents[axis];
    const auto [along_k, width] = tiling_.reads.at(input);
    return {{"TYPE", type_name(operand.type)},
            {"ELEMENT", tiling_.is_copied() ? element(operand) : term_element(sum_, input)},
            {"JUMPS", jumps_before(sum_, input, "(k + deep)")},
            {"AXIS", axis_name(axis)},
            {"STRIDE", operand.stride[axis]},
            {"K_STRIDE", operand.stride[NNRUN_AXIS_K]},
            {"SIDE", side},
            {"EXTENT", extent},
            {"LAST", extent - (along_k ? 1 : width)},
            {"ALONG_K", along_k},
            {"WIDTH", width},
            {"SHARES", divide_up(side * tile.depth / width, tile.workers())},
            {"RAGGED", is_ragged(tile)},
            {"BLOCK", sum_.block},
            {"TERMS", sum_.k},
            {"CORNER", is_a ? "first_row" : "first_column"},
            {"COPY", is_a ? "copy_a" : "copy_b"},
            {"FIRST", fmt::format("(&b{}[{}])", operand.buffer, operand.offset)},
            {"FETCHED", is_a ? "a_fetched" : "b_fetched"},
            {"LINE", is_a ? "A_LINE" : "B_LINE"},
            {"OFFSET", is_a ? "0" : "DEPTH * A_LINE"},
            {"PADDING", literal(operand.type, is_a ? -0.0 : 0.0)}};
  }

  /// INSIDE tells whether a point of a tile is wanted. CLAMP then moves it into the result.
  Fillings describe_edges(const Tile& tile) const {
    std::string condition = matters(), clamp;
    for (const auto& [axis, side] :
         {std::pair(tiling_.row_axis, tile.rows), std::pair(tiling_.column_axis, tile.columns)}) {
      const int64_t extent = group_.extents[axis];
      if (extent % side == 0) continue;
      condition += fmt::format(" && {} < {}", axis_name(axis), extent);
      clamp += fmt::format("{0} = GUARDED({0}, {1}); ", axis_name(axis), extent - 1);
    }
    return {{"ROW", axis_name(tiling_.row_axis)},
            {"COLUMN", axis_name(tiling_.column_axis)},
            {"INSIDE", condition},
            {"CLAMP", clamp}};
  }

  /// Finishes several places, and reads for all of them before it writes for any.
  std::string finish_places(const Tile& tile, int together, const Lanes& lanes) {
    const std::string sum = fmt::format(
        "{} sum;\n{}", type_name(sum_.out.type),
        join_slices(lanes.count == 1 ? "place" : "place + (own_lane ^ SWAP)", tile.pass()));
    std::string loads;
    std::string finishes;
    for (int number = 0; number < together; ++number) {
      const Epilogue epilogue =
          write_epilogue(group_, plan_, fragment_.buffers, fmt::format("_{}", number), lanes);
      Fillings fillings = describe_edges(tile);
      fillings.insert({{"NUMBER", number}, {"THREADS", fragment_.threads}});
      const std::string place = fill("tile_place.cl", fillings);
      loads += fmt::format("{}{{\n{}if (finishes) {{\n{}}}\n}}\n", epilogue.declarations, place,
                           epilogue.loads);
      finishes += fmt::format("{{\n{}if (finishes) {{\n{}{}}}\n}}\n", place,
                              lanes.each(sum + epilogue.finish), epilogue.stores);
    }
    return loads + finishes;
  }

  void write_tiled(const Tile& tile) {
    const Fillings a = describe_operand(tile, true);
    const Fillings b = describe_operand(tile, false);
    const char* fetch = tiling_.is_copied() ? "tile_copy.cu" : "tile_fetch.cl";
    std::vector<int> batch_axes = moving_axes(group_.extents);
    std::erase(batch_axes, tiling_.row_axis);
    std::erase(batch_axes, tiling_.column_axis);
    const Lanes lanes{cost::lanes_for(tile.pass(), fragment_.threads,
                                      most_lanes(group_, plan_, tiling_.column_axis)),
                      tiling_.column_axis};
    const int together =
        std::clamp(tile.pass() / fragment_.threads / lanes.count, 1,
                   target_.unrolls ? std::min(4, cost::points_in_flight / lanes.count) : 1);
    const std::string continued = fmt::format("(inside ? {} : 0)", element(sum_.in[2]));

    Fillings fillings = describe_sum(sum_, tiling_.slices);
    fillings.merge(describe_edges(tile));
    fillings.insert({
        {"THREADS", fragment_.threads},
        {"ROWS", tile.rows},
        {"COLUMNS", tile.columns},
        {"DEPTH", tile.depth},
        {"OWN_ROWS", tile.own_rows},
        {"OWN_COLUMNS", tile.own_columns},
        {"ROW_RUN", tile.row_run()},
        {"COLUMN_RUN", tile.column_run()},
        {"PATCH", tile.patch()},
        {"SQUARES", !tile.on_tensor_cores && tile.patch() >= 4},
        {"SWAPS", sum_.out.type == NNRUN_F32 && tile.column_run() > 1},
        {"LOWER", tiling_.lower},
        {"TILES", tiling_.tiles},
        {"COLUMN_TILES", divide_up(group_.extents[tiling_.column_axis], tile.columns)},
        {"LOCATE", locate(batch_axes, group_.extents)},
        {"STEPS", tiling_.steps},
        {"RESTS", tiling_.busy_share < 1},
        {"UNROLL", target_.unrolls ? tile.depth : 1},
        {"START", chain_start(sum_, continued)},
        {"STAGES", tiling_.stages},
        {"COPIES", tiling_.is_copied()},
        {"FETCH", fill(fetch, a) + fill(fetch, b)},
        {"DEPOSIT", fill("tile_deposit.cl", a) + fill("tile_deposit.cl", b)},
        {"TOGETHER", together},
        {"LANES", lanes.count},
        {"HOLDS_TREE", tiling_.holds_tree},
        {"SHARES_TREE", tiling_.shared_tree.has_value()},
        {"TREE_OFFSET", tiling_.shared_tree.value_or(0)},
        {"PREFETCHES", target_.unrolls},
        {"HINTS", write_epilogue(group_, plan_, fragment_.buffers).hints},
        {"FINISH_PLACES", finish_places(tile, together, lanes)},
    });
    fillings.emplace("ON_TENSOR_CORES", tile.on_tensor_cores);
    fillings.emplace("READ", fill("tile_read.cl", fillings));
    fillings.emplace(
        "PRODUCT", fill(tile.on_tensor_cores ? "tile_microkernel_tensor.cu" : "tile_microkernel.cl",
                        fillings));
    fragment_.uses_tensor_cores = tile.on_tensor_cores;
    fragment_.description =
        fmt::format("GEMM in {}{} slices, tile {}x{}x{}, {}x{} a thread, {}", tiling_.slices,
                    tiling_.busy_share < 1 ? " uneven" : "", tile.rows, tile.columns, tile.depth,
                    tile.own_rows, tile.own_columns, tiling_.is_copied() ? "copied" : "fetched");
    if (tiling_.shared_tree) fragment_.description += ", shared tree";
    fragment_.code = fill("tiled_gemm.cl", fillings);
  }

  const sdk::Group& group_;
  const sdk::Plan& plan_;
  const Target& target_;
  const Node& sum_;
  Tiling tiling_;
  Fragment fragment_;
};

}  // namespace

Fragment write_elements(const sdk::Group& group, const sdk::Plan& plan, const Target& target) {
  return ElementWriter(group, plan, target).write();
}

}  // namespace nnrun::gpu
