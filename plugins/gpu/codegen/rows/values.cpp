#include "gpu/codegen/rows/values.hpp"

#include <algorithm>

#include "sdk/access.hpp"

namespace nnrun::gpu {
namespace {

sdk::Access access_of(const View& view) {
  sdk::Access access{view.operand};
  access.scope.extents[NNRUN_AXIS_M] = view.m;
  access.scope.extents[NNRUN_AXIS_N] = view.n;
  return access;
}

}  // namespace

std::set<int> buffers_written(const std::vector<Node>& nodes) {
  std::set<int> written;
  sdk::for_each_leaf(nodes, [&](const Node& node) { written.insert(node.out.buffer); });
  return written;
}

int row_axis(const sdk::Group& group) {
  int axis = NNRUN_AXIS_COUNT - 1;
  while (axis > NNRUN_AXIS_LOOP && group.extents[axis] == 1) --axis;
  return axis;
}

RowValues::RowValues(const sdk::Group& group, const Target& target, int threads, RowMemory& memory,
                     RowCode& code, const LoopPlans& loop_plans)
    : target_(target),
      threads_(threads),
      row_axis_(row_axis(group)),
      memory_(memory),
      code_(code),
      loop_plans_(loop_plans),
      written_(buffers_written(group.nodes)),
      spare_registers_(cost::spare_registers(threads)) {}

int RowValues::slots_of(int64_t m, int64_t n) const {
  return static_cast<int>(sdk::divide_up(m * n, threads_));
}

Point RowValues::point_of(int64_t m, int64_t n, int slot) const {
  if (m * n == 1) return {0, 0};
  const int64_t first = int64_t{slot} * threads_;
  Expr number = var::thread + first;
  if (first + threads_ > m * n) number = least(number, m * n - 1);
  return m == 1 ? Point{0, number} : Point{number / n, number % n};
}

RowValues::Held* RowValues::find(const View& view) {
  const auto held = std::ranges::find(held_, view, &Held::view);
  return held == held_.end() ? nullptr : &*held;
}

/// Whether the view has the same values all through the open loops; with none open, the row.
bool RowValues::is_steady(const Operand& operand) const {
  const bool steps = std::ranges::any_of(
      loops_, [&](const OpenLoop& loop) { return operand.stride[loop.node->axis()] != 0; });
  return !steps && !(loops_.empty() ? written_ : loops_.front().written).contains(operand.buffer);
}

/// The earliest section in which a read gives the same values, if there are registers to hold them.
Code* RowValues::earlier_section(const Operand& operand, int64_t registers) {
  registers *= bytes_of(operand) / 4;
  if (!is_steady(operand) || registers > spare_registers_) return nullptr;
  spare_registers_ -= registers;
  if (loops_.empty()) {
    memory_.note_use(operand.buffer);
    return operand.stride[row_axis_] == 0 ? &code_.before_rows : &code_.row_start;
  }
  // The loop doesn't write it, so this needs no barrier; a write after the loop does.
  memory_.before_read(operand.buffer);
  return &code_.before_loop;
}

RowValues::Held& RowValues::load(const View& view) {
  if (Held* held = find(view)) return *held;
  const int slots = slots_of(view.m, view.n);
  Code* section = earlier_section(view.operand, slots);
  const Operand placed = section ? memory_.placed(view.operand) : read_in_place(view.operand);
  if (!section && !loops_.empty()) loops_.back().loaded.push_back(view);
  Held held{view};
  for (int slot = 0; slot < slots; ++slot) {
    held.slots.push_back((section ? *section : code_.body)
                             .let("v", element(placed, point_of(view.m, view.n, slot))));
  }
  return held_.emplace_back(held);
}

Operand RowValues::read_in_place(const Operand& operand) {
  if (written_.contains(operand.buffer)) {
    code_.body += memory_.before_read(operand.buffer);
  } else {
    memory_.note_use(operand.buffer);
  }
  return memory_.placed(operand);
}

Slots RowValues::read(const Node& node, const Operand& operand) {
  Slots slots(1);
  if (operand.buffer == NNRUN_CONSTANT) slots = {constant_of(operand)};
  if (operand.buffer >= 0) slots = load(View(operand, node.m, node.n)).slots;
  slots.resize(slots_of(node.m, node.n), slots.front());
  return slots;
}

void RowValues::store(const Operand& placed, const View& view, const Slots& values) {
  code_.body += memory_.before_write(placed.buffer);
  for (int slot = 0; slot < slots_of(view.m, view.n); ++slot) {
    const int64_t remaining = view.m * view.n - int64_t{slot} * threads_;
    code_.body.when(remaining >= threads_ || var::thread < remaining, [&] {
      code_.body.set(element(placed, point_of(view.m, view.n, slot)), values[slot]);
    });
  }
}

void RowValues::write(const Node& node, const Slots& values) {
  const View view(node.out, node.m, node.n);
  std::erase_if(held_, [&](const Held& held) {
    // Views that step differently along a loop count as meeting.
    const Operand& other = held.view.operand;
    const bool in_step = std::equal(other.stride + NNRUN_AXIS_LOOP, std::end(other.stride),
                                    node.out.stride + NNRUN_AXIS_LOOP);
    return other.buffer == node.out.buffer &&
           (!in_step || sdk::may_overlap(access_of(held.view), access_of(view), NNRUN_AXIS_COUNT));
  });
  if (memory_.home(node.out.buffer) != RowMemory::Home::registers) {
    store(memory_.placed(view.operand), view, values);
  }
  held_.push_back({view, values});
}

}  // namespace nnrun::gpu
