// Lays a member's step out in shared memory, and strings its waves together.
#include <algorithm>
#include <utility>

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/members/step.hpp"
#include "gpu/codegen/shared_layout.hpp"

namespace nnrun::gpu {
namespace {

bool lives_in_a_row(const sdk::Buffer& buffer) {
  return NNRUN_AXIS_LOOP + buffer.depth > inner_axis;
}

/// Makes an operand name one member's copy of its buffer, whose rows are padded lines.
void move_to_shared(Operand& operand, const sdk::Plan& plan, bool is_across_rows) {
  if (operand.buffer < 0 || !lives_in_a_step(plan.buffers[operand.buffer])) return;
  const sdk::Buffer& buffer = plan.buffers[operand.buffer];
  operand.stride[member_axis] = 0;
  if (!lives_in_a_row(buffer) || buffer.own_count == 0) return;
  const int64_t line = padded_line(buffer.own_count);
  const auto widen = [&](int64_t& place) {
    place += place / buffer.own_count * (line - buffer.own_count);
  };
  widen(operand.offset);
  widen(operand.stride[inner_axis]);
  if (is_across_rows) widen(operand.stride[NNRUN_AXIS_K]);
}

/// The step alone, with the sizes and strides that its buffers have in shared memory.
sdk::Plan shared_plan(const sdk::Stage& loop, const sdk::Plan& plan, int64_t members) {
  sdk::Plan step{plan.buffers, plan.is_private, loop.body};
  for (sdk::Stage& wave : step.stages) {
    for (sdk::Group& group : wave.groups) {
      group.extents[member_axis] = 1;
      for (Node& node : group.nodes) {
        move_to_shared(node.out, plan, false);
        for (Operand& input : node.in) move_to_shared(input, plan, node.has(is_over_rows));
      }
    }
  }
  for (sdk::Buffer& buffer : step.buffers) {
    buffer.total_count /= members;
    if (lives_in_a_row(buffer) && buffer.own_count > 0) {
      buffer.total_count = buffer.total_count / buffer.own_count * padded_line(buffer.own_count);
    }
  }
  return step;
}

/// Places the step's own buffers in shared memory.
SharedLayout lay_out_step(const sdk::Plan& step, const Code& waves) {
  std::vector<bool> is_own(step.buffers.size());
  for (const int buffer : waves.free_buffers())
    is_own[buffer] = lives_in_a_step(step.buffers[buffer]);
  return lay_out_shared(step, is_own);
}

}  // namespace

Fragment write_member_step(const sdk::Stage& loop, const sdk::Plan& plan, const Target& target) {
  const int64_t members = loop.body.front().groups.front().extents[member_axis];
  sdk::Plan step = shared_plan(loop, plan, members);
  Fragment fragment{.description = "a member's step",
                    .work_groups = members,
                    .threads = target.most_threads(),
                    .resident = 1};
  Code waves;
  for (sdk::Stage& wave : step.stages) {
    if (!waves.statements().empty()) waves.run(Op::full_barrier, {fragment.threads});
    // The small groups mostly wait for memory, which the large ones then hide.
    std::ranges::stable_sort(wave.groups, {},
                             [](const sdk::Group& group) { return sdk::volume(group.extents); });
    MemberWave taken;
    for (const sdk::Group& group : wave.groups)
      waves += write_member_group(group, step, target, taken);
    fragment.duration += taken.work.busy + taken.work.latency;
  }
  const SharedLayout layout = lay_out_step(step, waves);
  fragment.shared_bytes = layout.bytes;
  fragment.code.bind(var::axis(member_axis), var::group);
  fragment.code += bind_shared(layout, step) + std::move(waves);
  return fragment;
}

}  // namespace nnrun::gpu
