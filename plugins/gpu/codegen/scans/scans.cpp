#include <fmt/format.h>

#include "gpu/codegen/fragment.hpp"
#include "gpu/codegen/scans/values.hpp"
#include "gpu/codegen/sums.hpp"
#include "gpu/passes/split_k.hpp"
#include "gpu/schedule/scan_tiling.hpp"

namespace nnrun::gpu {
namespace {

/// An expression for what `describe` gives for the product that the variable `product` names.
template <typename Describe>
std::string by_product(const ScanTiling& scan, const Describe& describe) {
  std::string text = "(";
  for (int number = 0; const Node& product : scan.products.first(scan.products.size() - 1)) {
    text += fmt::format("product == {} ? {} : ", number++, describe(product));
  }
  return fmt::format("{}{})", text, describe(scan.products.back()));
}

Fillings describe_products(const ScanTiling& scan) {
  const auto stride = [&](int axis) {
    return by_product(scan, [&](const Node& it) { return it.in[1].stride[axis]; });
  };
  const auto first_weight = [](const Node& it) { return "&" + element(it.in[1], {"0", "0", "0"}); };
  const auto vector_number = [&](const Node& it) {
    return std::ranges::find(scan.vectors, vector_of(it)) - scan.vectors.begin();
  };
  const auto continues = [](const Node& it) { return it.has(NNRUN_CONTINUE); };
  Fillings fillings = describe_sum(scan.products.front(), 1);
  fillings.insert({{"PRODUCTS", scan.products.size()},
                   {"VECTORS", scan.vectors.size()},
                   {"FIRST_WEIGHT", by_product(scan, first_weight)},
                   {"UNIT_STRIDE", stride(NNRUN_AXIS_N)},
                   {"TERM_STRIDE", stride(NNRUN_AXIS_K)},
                   {"VECTOR", by_product(scan, vector_number)},
                   {"CONTINUES", by_product(scan, continues)}});
  return fillings;
}

Fillings describe_step(const ScanTiling& scan, ScanValues& values) {
  values.run_maps(scan.before);
  std::string starts, vectors;
  for (int number = 0; const Node& product : scan.products) {
    if (product.has(NNRUN_CONTINUE)) {
      starts +=
          fmt::format("results[{} * POINTS + place] = {};\n", number, values.read(product.in[2]));
    }
    ++number;
  }
  for (int number = 0; const View& vector : scan.vectors) {
    vectors += fmt::format(fmt::runtime(scan.parts > 1 ? "send(&{}, {});\n" : "{} = {};\n"),
                           fmt::format("published[{} * ROWS * PUBLISHED_LINE]", number++),
                           fmt::format("is_live ? {} : padding", values.read(vector.operand)));
  }
  const std::string before = values.reach_products() + starts;

  std::string sums;
  for (int64_t number = 0; const Node& product : scan.products) {
    const std::string name = fmt::format("sum{}", number);
    const std::string block =
        fmt::format("results[({} + k) * POINTS + place]", number++ * product.blocks());
    const Node tree = join_blocks(product, {});
    sums += fmt::format("{} {};\n", type_name(product.out.type), name);
    sums += sum_slice(tree, {.result = name, .a = block, .unroll = tree.k});
    values.write(product.out, name);
  }
  values.run_maps(scan.after);
  const std::string after = sums + values.end_step();
  return {{"BEFORE_PRODUCTS", before},
          {"PUBLISH", vectors},
          {"AFTER_PRODUCTS", after},
          {"DECLARATIONS", values.declarations()},
          {"BEFORE_STEPS", values.before_loop()},
          {"BESIDE_PRODUCTS", values.beside_products()}};
}

}  // namespace

Fragment write_scan(const sdk::Group& group, const sdk::Plan& plan, const Target& target) {
  const Node& loop = group.nodes.front();
  const ScanTiling scan = *choose_scan_tiling(loop, group.extents, target);
  Fragment fragment{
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
  for (const Node& product : scan.products) fragment.buffers.insert(product.in[1].buffer);
  for (const Operand& scratch : group.scratch) fragment.buffers.insert(scratch.buffer);
  const int row_axis = loop.axis() - 1;
  std::vector<int> outer_axes = moving_axes(group.extents);
  std::erase(outer_axes, row_axis);

  ScanValues values(loop, plan, fragment.buffers);
  Fillings fillings = describe_products(scan);
  fillings.merge(describe_step(scan, values));
  fillings.insert({{"THREADS", scan.threads},
                   {"ROWS", scan.rows},
                   {"UNITS", scan.units},
                   {"OWN_ROWS", scan.own_rows},
                   {"OWN_UNITS", scan.own_units},
                   {"LINE", scan.line()},
                   {"PARTS", scan.parts},
                   {"FIRST_WORKER", scan.first_worker},
                   {"TEAMS", scan.teams},
                   {"TILES", scan.tiles},
                   {"HOLDS_WEIGHTS", scan.holds_weights},
                   {"UNROLL", !target.unrolls      ? 1
                              : scan.holds_weights ? scan.padded_width()
                                                   : 8},
                   {"ROW", axis_name(row_axis)},
                   {"ALL_ROWS", group.extents[row_axis]},
                   {"LOCATE", locate(outer_axes, group.extents)},
                   {"STEP", axis_name(loop.axis())},
                   {"STEPS", loop.count}});
  fillings.emplace("MAILBOXES", scan.parts > 1 ? group.scratch.front().buffer : 0);
  fillings.emplace("TIDY", scan.parts > 1 ? fill("scan_tidy.cu", fillings) : "");
  fillings.emplace("WEIGHTS", fill("scan_weights.cl", fillings));
  fillings.emplace("EXCHANGE",
                   fill(scan.parts > 1 ? "scan_exchange.cu" : "scan_publish.cl", fillings));
  fillings.emplace("MICROKERNEL", fill("scan_microkernel.cl", fillings));
  fragment.code = fill("scan.cl", fillings);
  return fragment;
}

}  // namespace nnrun::gpu
