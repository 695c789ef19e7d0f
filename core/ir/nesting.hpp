#pragma once

#include <span>
#include <vector>

#include "nnrun/abi.h"

namespace nnrun {

/// The indices of the loops around an instruction, outermost first.
using OpenLoops = std::vector<size_t>;

/// Calls `visit(index, open_loops)` for each instruction, loops included, in the list's order.
template <typename Visit>
void for_each_instruction(std::span<const nnrun_instruction> instructions, Visit visit) {
  OpenLoops loops;
  for (size_t index = 0; index < instructions.size(); ++index) {
    while (!loops.empty() && index > loops.back() + instructions[loops.back()].body) {
      loops.pop_back();
    }
    visit(index, loops);
    if (instructions[index].opcode == NNRUN_LOOP) loops.push_back(index);
  }
}

inline bool has_flag(const nnrun_instruction& instruction, uint32_t flag) {
  return (instruction.flags & flag) != 0;
}

inline bool is_sum(const nnrun_instruction& instruction) {
  return instruction.opcode == NNRUN_REDUCE || instruction.opcode == NNRUN_MATMUL;
}

}  // namespace nnrun
