// Lays a member's step out in shared memory, and strings its waves together.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gpu/codegen/expressions.hpp"
#include "gpu/codegen/members/step.hpp"
#include "sdk/slots.hpp"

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

/// Gives the step's own buffers their places: the smallest in shared memory, the others in
/// `overflow`.
std::string declare_buffers(const sdk::Plan& step, const Target& target, MemberStep& member) {
  constexpr int64_t alignment = 128;
  Fragment& fragment = member.fragment;
  std::vector<bool> is_own(step.buffers.size());
  for (const int buffer : fragment.buffers) is_own[buffer] = lives_in_a_step(step.buffers[buffer]);
  std::erase_if(fragment.buffers, [&](int buffer) { return is_own[buffer]; });
  const sdk::Slots slots = sdk::assign_slots(step, is_own);
  std::vector<std::pair<bool, int64_t>> places(slots.bytes.size());
  for (size_t slot = places.size(); slot-- > 0;) {
    const int64_t bytes =
        sdk::divide_up(static_cast<int64_t>(slots.bytes[slot]), alignment) * alignment;
    const bool fits =
        fragment.shared_bytes + bytes <= std::max(target.shared_bytes, target.unit_shared_bytes);
    int64_t& taken = fits ? fragment.shared_bytes : member.overflow_bytes;
    places[slot] = {fits, std::exchange(taken, taken + bytes)};
  }
  const auto overflow = static_cast<int>(step.buffers.size()) - 1;
  if (member.overflow_bytes > 0) fragment.buffers.insert(overflow);
  const std::string own_overflow =
      fmt::format("b{} + group * {}", overflow, member.overflow_bytes / 4);
  std::string text;
  for (size_t buffer = 0; buffer < is_own.size(); ++buffer) {
    if (!is_own[buffer]) continue;
    const auto [is_shared, offset] = places[slots.of_buffer[buffer]];
    text += fmt::format("#define SPACE_OF_{1} {3}\n{3} {0}* const b{1} = ({3} {0}*)({4} + {2});\n",
                        type_name(step.buffers[buffer].type), buffer, offset / 4,
                        is_shared ? "SHARED" : "GLOBAL", is_shared ? "pool" : own_overflow);
  }
  return text;
}

}  // namespace

MemberStep write_member_step(const sdk::Stage& loop, const sdk::Plan& plan, const Target& target) {
  const int64_t members = loop.body.front().groups.front().extents[member_axis];
  sdk::Plan step = shared_plan(loop, plan, members);
  MemberStep member{{.description = "a member's step",
                     .work_groups = members,
                     .threads = std::max(target.threads, target.unit_threads),
                     .resident = 1}};
  Fragment& fragment = member.fragment;
  std::string waves;
  for (sdk::Stage& wave : step.stages) {
    if (!waves.empty()) waves += fmt::format("FULL_BARRIER({});\n", fragment.threads);
    // The small groups mostly wait for memory, which the large ones then hide.
    std::ranges::stable_sort(wave.groups, {},
                             [](const sdk::Group& group) { return sdk::volume(group.extents); });
    int first_thread = 0;
    for (const sdk::Group& group : wave.groups)
      waves += write_member_group(group, step, target, fragment, first_thread);
  }
  fragment.code = fmt::format("const index_t {} = group;\n{}{}", axis_name(member_axis),
                              declare_buffers(step, target, member), waves);
  return member;
}

}  // namespace nnrun::gpu
