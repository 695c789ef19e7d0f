#include <fmt/format.h>

#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/scans/parts.hpp"
#include "gpu/codegen/scans/values.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/passes/split_k.hpp"

namespace nnrun::gpu {
namespace {

/// A point's work in a step, around the products.
struct StepMaps {
  Code before, after;
  std::vector<Expr> vectors;  ///< Its element of each
};

StepMaps write_step_maps(const ScanThread& thread, ScanValues& values) {
  const ScanTiling& scan = thread.scan;
  const auto result = [&](const Expr& chain) {
    return thread.results[chain * thread.points() + thread.place];
  };
  StepMaps maps;
  values.run_maps(scan.before);
  Code starts;
  for (int number = 0; const Node& product : scan.products) {
    if (product.has(NNRUN_CONTINUE)) starts.set(result(number), values.read(product.in[2]));
    ++number;
  }
  for (const View& vector : scan.vectors) maps.vectors.push_back(values.read(vector.operand));
  maps.before = values.reach_products() + starts;

  for (int64_t number = 0; const Node& product : scan.products) {
    const Node tree = join_blocks(product, {});
    const Terms blocks{result(number++ * product.blocks() + var::k)};
    values.write(product.out, sum_slice(maps.after, tree, blocks, tree.k));
  }
  values.run_maps(scan.after);
  maps.after += values.end_step();
  return maps;
}

ScanThread place_thread(Code& code, const ScanTiling& scan) {
  ScanThread it{scan};
  const Expr memory = shared_memory(scalar_of(scan.products.front().out));
  it.vectors = code.let("vectors", call(Op::kept_shared, {memory}));
  it.results = code.let("results", it.vectors + std::ssize(scan.vectors) * scan.rows * scan.line());
  it.team = code.let("team", var::group / scan.parts);
  it.first_unit = code.let("first_unit", as_int(var::group % scan.parts * scan.units));
  it.place = code.let("place", least(var::thread, it.points() - 1));
  it.unit = code.let("unit", it.first_unit + it.place % scan.units);
  code.bind(var::n, least(it.unit, scan.width - 1));
  return it;
}

Code write_scan_code(const sdk::Group& group, const sdk::Plan& plan, const ScanTiling& scan,
                     const Target& target) {
  const Node& loop = group.nodes.front();
  const int row_axis = loop.axis() - 1;
  const int64_t rows = group.extents[row_axis], row_tiles = sdk::divide_up(rows, scan.rows);
  std::vector<int> outer_axes = moving_axes(group.extents);
  std::erase(outer_axes, row_axis);

  Code code;
  const ScanThread thread = place_thread(code, scan);
  ScanProducts products(code, thread, target.unrolls);
  ScanExchange exchange(code, thread, group.scratch);
  ScanValues values(loop, plan);
  StepMaps maps = write_step_maps(thread, values);
  const auto take_tile = [&](const Expr& tile) {
    const Expr row = code.let("row", tile % row_tiles * scan.rows + thread.place / scan.units);
    code.bind(var::axis(row_axis), least(row, rows - 1));
    locate(code, tile / row_tiles, outer_axes, group.extents);
    const Expr is_live = code.let(
        "is_live", var::thread < thread.points() && thread.unit < scan.width && row < rows);
    // Weights past the last term are +0, so these products are -0, which changes no sum.
    for (Expr& it : maps.vectors) it = select(is_live, it, literal(it.scalar(), -0.0));
    code += values.declarations();
    code.when(is_live, values.before_loop());
    products.load_weights();
    code.loop("step", {.first = as_index(0), .end = loop.count}, [&](const Expr& step) {
      code.bind(var::axis(loop.axis()), step);
      code.when(is_live, maps.before);
      exchange.publish(maps.vectors);
      code.run(Op::barrier);
      exchange.tidy();
      code.when(is_live, values.beside_products());
      products.run_step();
      code.run(Op::barrier);
      code.when(is_live, maps.after);
    });
  };
  scan.teams == scan.tiles ? take_tile(thread.team)
                           : code.loop("tile", {thread.team, scan.tiles, scan.teams}, take_tile);
  return code;
}

}  // namespace

Fragment write_scan(const sdk::Group& group, const sdk::Plan& plan, const Target& target) {
  const ScanTiling scan = *choose_scan_tiling(group.nodes.front(), group.extents, target);
  return {
      .code = write_scan_code(group, plan, scan, target),
      .description = fmt::format("scan in {} parts, tile {}x{}, {}x{} a thread, weights in {}{}",
                                 scan.parts, scan.rows, scan.units, scan.own_rows, scan.own_units,
                                 scan.holds_weights ? "registers" : "shared memory",
                                 scan.teams < scan.tiles ? ", in rounds" : ""),
      .work_groups = scan.teams * scan.parts,
      .threads = scan.threads,
      .shared_bytes = scan.shared_bytes,
      .resident = 1,
      .duration = scan.time,
      .is_cooperative = scan.parts > 1};
}

}  // namespace nnrun::gpu
