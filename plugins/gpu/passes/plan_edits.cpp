#include "gpu/passes/plan_edits.hpp"

namespace nnrun::gpu {
namespace {

void edit_stages(std::vector<sdk::Stage>& stages, const GroupEdit& edit) {
  for (auto stage = stages.begin(); stage != stages.end(); ++stage) {
    edit_stages(stage->body, edit);
    sdk::Stage front;
    for (sdk::Group& group : stage->groups) edit(group, front.groups);
    if (!front.groups.empty()) stage = stages.insert(stage, std::move(front)) + 1;
  }
}

}  // namespace

void edit_groups(sdk::Plan& plan, const GroupEdit& edit) {
  edit_stages(plan.stages, edit);
  plan.is_private.resize(plan.buffers.size());
}

void for_each_independent_loop(std::vector<sdk::Node>& nodes,
                               const std::function<void(sdk::Node&, const sdk::Extents&)>& edit,
                               const sdk::Extents& lockstep) {
  for (sdk::Node& node : nodes) {
    if (!node.is_loop()) continue;
    sdk::Extents inner = lockstep;
    if (node.has(NNRUN_INDEPENDENT)) inner[node.axis()] = node.count;
    for_each_independent_loop(node.children, edit, inner);
    if (node.has(NNRUN_INDEPENDENT)) edit(node, inner);
  }
}

sdk::Node copy_node(const sdk::Node& model, int64_t m, int64_t n, const sdk::Operand& out,
                    const sdk::Operand& in) {
  return {{.opcode = NNRUN_MAP,
           .function = NNRUN_COPY,
           .m = m,
           .n = n,
           .k = 1,
           .out = out,
           .in = {in, {NNRUN_UNUSED}, {NNRUN_UNUSED}},
           .label = ""},
          model.index,
          model.depth,
          model.name};
}

void make_product_of_one_term_a_map(sdk::Node& node) {
  if (node.opcode != NNRUN_MATMUL || node.k != 1) return;
  if (!node.has(NNRUN_CONTINUE)) node.in[2] = {.buffer = NNRUN_CONSTANT, .type = node.out.type};
  node.opcode = NNRUN_MAP;
  node.function = NNRUN_FMA;
  node.flags &= ~uint32_t{NNRUN_CONTINUE};
}

sdk::Operand add_local(std::vector<sdk::Buffer>& buffers, uint32_t type, int64_t count, int depth,
                       const sdk::Extents& lockstep) {
  sdk::Operand first{.buffer = static_cast<int32_t>(buffers.size()), .type = type};
  int64_t total = count;
  for (int axis = NNRUN_AXIS_COUNT - 1; axis >= NNRUN_AXIS_LOOP; --axis) {
    if (lockstep[axis] > 1) first.stride[axis] = total;
    total *= lockstep[axis];
  }
  buffers.push_back({type, true, depth, count, total});
  return first;
}

}  // namespace nnrun::gpu
