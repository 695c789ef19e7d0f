// Lays a member's step out in shared memory, and strings its waves together.
#include <fmt/core.h>

#include <algorithm>

#include "gpu/expressions.hpp"
#include "gpu/members.hpp"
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

/// Takes the step's own buffers out of those that the piece needs in global memory.
std::string declare_shared(const sdk::Plan& step, Piece& piece) {
  constexpr int64_t alignment = 32;
  std::vector<bool> is_shared(step.buffers.size());
  for (const int buffer : piece.buffers) is_shared[buffer] = lives_in_a_step(step.buffers[buffer]);
  std::erase_if(piece.buffers, [&](int buffer) { return is_shared[buffer]; });
  const sdk::Slots slots = sdk::assign_slots(step, is_shared);
  std::vector<int64_t> offsets;
  for (const uint64_t bytes : slots.bytes) {
    offsets.push_back(piece.pool_bytes);
    piece.pool_bytes += sdk::divide_up(static_cast<int64_t>(bytes), alignment) * alignment;
  }
  std::string text;
  for (size_t buffer = 0; buffer < is_shared.size(); ++buffer) {
    if (!is_shared[buffer]) continue;
    text += fmt::format("SHARED {0}* const b{1} = (SHARED {0}*)(pool + {2});\n",
                        type_name(step.buffers[buffer].type), buffer,
                        offsets[slots.of_buffer[buffer]] / 4);
  }
  return text;
}

}  // namespace

Piece write_member_step(const sdk::Stage& loop, const sdk::Plan& plan, const Target& target) {
  const int64_t members = loop.body.front().groups.front().extents[member_axis];
  sdk::Plan step = shared_plan(loop, plan, members);
  Piece piece{.description = "a member's step",
              .work_groups = members,
              .threads = target.unit_shared_bytes > 0 ? 2 * target.threads : target.threads};
  std::string waves;
  for (sdk::Stage& wave : step.stages) {
    if (!waves.empty()) waves += fmt::format("FULL_BARRIER({});\n", piece.threads);
    // The small groups mostly wait for memory, which the large ones then hide.
    std::ranges::stable_sort(wave.groups, {},
                             [](const sdk::Group& group) { return sdk::volume(group.extents); });
    int first_thread = 0;
    for (const sdk::Group& group : wave.groups)
      waves += write_member_group(group, step, target, piece, first_thread);
  }
  piece.code = fmt::format("const index_t {} = group;\n{}{}", axis_name(member_axis),
                           declare_shared(step, piece), waves);
  return piece;
}

}  // namespace nnrun::gpu
