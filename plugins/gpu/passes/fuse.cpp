#include "gpu/passes/passes.hpp"
#include "gpu/passes/plan_edits.hpp"
#include "gpu/schedule/cost_model.hpp"

namespace nnrun::gpu {

void fuse(Lowering& lowering) {
  // As a sum, it would draw its neighbours into a row kernel.
  for_each_independent_loop(lowering.tree.nodes, [](sdk::Node& rows, const sdk::Extents&) {
    for (sdk::Node& node : rows.children) {
      if (!node.has(NNRUN_ACROSS | is_in_row_tile)) make_product_of_one_term_a_map(node);
    }
  });
  const auto is_light = [&](const sdk::Node& node, int64_t rows, bool in_loop) {
    return node.has(is_in_row_tile) || cost::suits_row_kernel(node, rows, in_loop, lowering.target);
  };
  const auto stands_alone = [](const sdk::Node& node) { return node.has(is_scan | is_launched); };
  lowering.plan = sdk::make_plan(std::move(lowering.tree),
                                 {.is_light = is_light, .stands_alone = stands_alone});
  edit_groups(*lowering.plan, [](sdk::Group& group, std::vector<sdk::Group>& /*front*/) {
    if (group.kind == sdk::Group::Kind::elements)
      make_product_of_one_term_a_map(group.nodes.front());
  });
}

}  // namespace nnrun::gpu
