#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ir/program.hpp"

// Small tools for passes over a list of instructions.
namespace nnrun {

using Instructions = std::vector<nnrun_instruction>;

/// The index after an instruction and, for a loop, its body.
inline size_t end_of(std::span<const nnrun_instruction> instructions, size_t index) {
  return index + 1 + instructions[index].body;
}

void for_each_operand(auto&& instructions, const auto& visit) {
  for (auto& instruction : instructions) {
    visit(instruction.out);
    for (auto& input : instruction.in) visit(input);
  }
}

/// A map with the shape and label of `model`.
nnrun_instruction map_like(const nnrun_instruction& model, uint32_t function,
                           const nnrun_operand& out, const nnrun_operand& a,
                           const nnrun_operand& b = Operand());

/// Gives what stands in for an instruction. `loops` are the counts of those around it in the list.
using Replacement =
    std::function<Instructions(const nnrun_instruction& it, std::span<const int64_t> loops)>;

/// Replaces each instruction but the loops, and drops the loops that this leaves empty.
Instructions rewritten(std::span<const nnrun_instruction> instructions, const Replacement& replace);

}  // namespace nnrun
