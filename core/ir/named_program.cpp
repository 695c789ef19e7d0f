#include "ir/named_program.hpp"

#include <algorithm>
#include <stdexcept>

namespace nnrun {

Operand NamedProgram::named(const std::string& name, Type type, int64_t count, bool is_common) {
  const auto [entry, is_new] = names_.try_emplace(name);
  if (is_new) entry->second = bound(type, count);
  if (is_common) common_buffers_.insert(entry->second.buffer);
  return entry->second;
}

void NamedProgram::exchange(Exchange parcels) {
  exchanges_.emplace(instructions().size(), std::move(parcels));
  set_label("exchange");
  loop(0, 0, [](Axis) {});
}

NamedProgram NamedProgram::for_members(int64_t count) const {
  if (count == 1) return *this;
  const auto is_own = [&](int32_t buffer) {
    return buffer >= 0 && buffers()[buffer].storage == NNRUN_BOUND &&
           !common_buffers_.contains(buffer);
  };
  const auto move_inwards = [&](nnrun_operand& operand) {
    if (operand.stride[NNRUN_AXIS_COUNT - 1] != 0) throw std::logic_error("loops nest too deep");
    std::shift_right(operand.stride + NNRUN_AXIS_LOOP, std::end(operand.stride), 1);
    operand.stride[NNRUN_AXIS_LOOP] = is_own(operand.buffer) ? buffers()[operand.buffer].count : 0;
  };
  NamedProgram all = *this;
  all.instructions().clear();
  all.set_label("members");
  all.loop(count, NNRUN_INDEPENDENT, [&](Axis) {
    for (nnrun_instruction instruction : instructions()) {
      move_inwards(instruction.out);
      std::ranges::for_each(instruction.in, move_inwards);
      all.instructions().push_back(instruction);
    }
  });
  for (int32_t buffer = 0; buffer < std::ssize(buffers()); ++buffer) {
    if (is_own(buffer)) all.buffers()[buffer].count *= count;
  }
  return all;
}

}  // namespace nnrun
