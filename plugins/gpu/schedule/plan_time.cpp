#include "gpu/schedule/plan_time.hpp"

#include "gpu/codegen/members/step.hpp"
#include "gpu/schedule/tiling.hpp"

namespace nnrun::gpu {
namespace {

double wave_time(const sdk::Stage& wave, const Lowering& lowering) {
  const Target& target = lowering.target;
  double time = 0;
  bool has_elements = false;
  for (const sdk::Group& group : wave.groups) {
    const Node& first = group.nodes.front();
    if (group.kind == sdk::Group::Kind::elements) {
      has_elements = true;
    } else if (first.has(is_in_row_tile)) {
      time += cost::launch + lowering.row_tilings.at(first.index).time;
    } else {
      time += cost::launch + cost::row_kernel_time(group.nodes, sdk::volume(group.extents), target);
    }
  }
  return time + (has_elements ? cost::launch + elements_time(wave, sized_for(wave, target)) : 0);
}

double stages_time(const std::vector<sdk::Stage>& stages, const Lowering& lowering) {
  double time = 0;
  for (const sdk::Stage& stage : stages) {
    time += stage.is_loop() ? static_cast<double>(stage.count) * stages_time(stage.body, lowering)
                            : wave_time(stage, lowering);
  }
  return time;
}

}  // namespace

double plan_time(const Lowering& lowering) {
  double time = stages_time(lowering.plan->stages, lowering);
  if (!lowering.members) return time;
  for (const sdk::Stage& stage : lowering.members->stages) {
    if (!stage.is_loop()) {
      time += wave_time(stage, lowering);
      continue;
    }
    const Fragment step = write_member_step(stage, *lowering.members, lowering.target);
    const auto rounds =
        static_cast<double>(sdk::divide_up(step.work_groups, lowering.target.compute_units));
    time += static_cast<double>(stage.count) * (cost::launch + rounds * step.duration);
  }
  return time;
}

}  // namespace nnrun::gpu
