#include "sdk/slots.hpp"

#include <algorithm>
#include <climits>

namespace nnrun::sdk {
namespace {

/// The first and last wave in which a buffer holds something.
struct Life {
  int buffer = 0;
  int first = INT_MAX;
  int last = -1;
};

void trace(const Plan& plan, const std::vector<Stage>& stages, int& wave,
           std::vector<Life>& lives) {
  for (const Stage& stage : stages) {
    const int first = wave;
    if (stage.is_loop()) {
      trace(plan, stage.body, wave, lives);
      // What a loop uses but doesn't own lives through all of it.
      for (Life& life : lives) {
        if (life.last < first || NNRUN_AXIS_LOOP + plan.buffers[life.buffer].depth > stage.axis) {
          continue;
        }
        life.first = std::min(life.first, first);
        life.last = wave - 1;
      }
      continue;
    }
    const auto use = [&](const Operand& operand) {
      if (operand.buffer < 0) return;
      lives[operand.buffer].first = std::min(lives[operand.buffer].first, wave);
      lives[operand.buffer].last = wave;
    };
    for (const Group& group : stage.groups) {
      std::ranges::for_each(group.scratch, use);
      for_each_leaf(group.nodes, [&](const Node& node) {
        use(node.out);
        std::ranges::for_each(node.in, use);
      });
    }
    ++wave;
  }
}

}  // namespace

Slots assign_slots(const Plan& plan, const std::vector<bool>& needs_memory) {
  std::vector<Life> lives(plan.buffers.size());
  for (int buffer = 0; Life & life : lives) life.buffer = buffer++;
  int wave = 0;
  trace(plan, plan.stages, wave, lives);
  for (Life& life : lives) {
    if (life.last < 0) life = {life.buffer, 0, wave};  // A backend's own, which no node names
  }
  // Largest first, so that a slot is as large as its first tenant.
  std::ranges::stable_sort(lives, std::greater(),
                           [&](const Life& life) { return plan.buffers[life.buffer].bytes(); });

  Slots slots{.of_buffer = std::vector<int>(lives.size(), -1)};
  std::vector<std::vector<Life>> tenants;
  for (const Life& life : lives) {
    const Buffer& buffer = plan.buffers[life.buffer];
    if (!buffer.is_local || !needs_memory[life.buffer]) continue;
    const auto is_free = [&](const std::vector<Life>& others) {
      return std::ranges::all_of(others, [&](const Life& other) {
        return other.last < life.first || life.last < other.first;
      });
    };
    const auto slot = static_cast<size_t>(std::ranges::find_if(tenants, is_free) - tenants.begin());
    if (slot == tenants.size()) {
      tenants.emplace_back();
      slots.bytes.push_back(buffer.bytes());
    }
    tenants[slot].push_back(life);
    slots.of_buffer[life.buffer] = static_cast<int>(slot);
  }
  return slots;
}

}  // namespace nnrun::sdk
