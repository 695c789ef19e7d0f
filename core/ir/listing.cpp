#include "ir/listing.hpp"

#include <fmt/format.h>

#include "ir/catalog.hpp"
#include "ir/nesting.hpp"

namespace nnrun {
namespace {

std::string element_number(const nnrun_operand& operand) {
  std::string text = operand.offset == 0 ? "" : std::to_string(operand.offset);
  for (int axis = 0; axis < NNRUN_AXIS_COUNT; ++axis) {
    const int64_t stride = operand.stride[axis];
    if (stride == 0) continue;
    text += stride < 0 ? "-" : (text.empty() ? "" : "+");
    if (std::abs(stride) != 1) text += std::to_string(std::abs(stride));
    text += axis < NNRUN_AXIS_LOOP ? std::string(1, "mnk"[axis])
                                   : fmt::format("i{}", axis - NNRUN_AXIS_LOOP);
  }
  return text.empty() ? "0" : text;
}

std::string text_of(const nnrun_operand& operand) {
  if (operand.buffer == NNRUN_CONSTANT) return fmt::format("{}", operand.constant);
  return fmt::format("b{}[{}]", operand.buffer, element_number(operand));
}

std::string heading(const nnrun_instruction& instruction) {
  const uint32_t opcode = instruction.opcode;
  std::string text(opcode == NNRUN_MAP ? function_info(instruction.function).name
                                       : opcode_name(opcode));
  if (opcode == NNRUN_REDUCE) text += fmt::format(" {}", function_info(instruction.function).name);
  text += fmt::format(" {} {}x{}", type_name(instruction.out.type), instruction.m, instruction.n);
  if ((instruction.flags & NNRUN_LOWER) != 0) text += " lower";
  if (opcode == NNRUN_GATHER) text += fmt::format(" of {}", instruction.k);
  if (is_sum(instruction)) {
    text += fmt::format(" over {} in blocks of {}", instruction.k, instruction.block);
    if ((instruction.flags & NNRUN_ACROSS) != 0) text += " across the loop";
  }
  return text;
}

}  // namespace

std::string describe(const nnrun_instruction& instruction) {
  if (instruction.opcode == NNRUN_LOOP) {
    return fmt::format("{}{}loop of {}",
                       (instruction.flags & NNRUN_INDEPENDENT) != 0 ? "independent " : "",
                       (instruction.flags & NNRUN_RANGED) != 0 ? "ranged " : "", instruction.count);
  }
  std::string text = fmt::format("{}: {} <-", heading(instruction), text_of(instruction.out));
  if (instruction.opcode == NNRUN_IOTA) text += " " + element_number(instruction.in[0]);
  for (const nnrun_operand& input : instruction.in) {
    if (input.buffer != NNRUN_UNUSED) text += " " + text_of(input);
  }
  if (*instruction.label != '\0') text += fmt::format("  # {}", instruction.label);
  return text;
}

std::string listing(const Program& program) {
  std::string text;
  for (size_t index = 0; const nnrun_buffer& buffer : program.buffers()) {
    text +=
        fmt::format("b{}: {} {} x {}\n", index++, buffer.storage == NNRUN_BOUND ? "bound" : "local",
                    type_name(buffer.type), buffer.count);
  }
  for_each_instruction(program.instructions(), [&](size_t index, const OpenLoops& loops) {
    text += fmt::format("{:4} {:{}}{}\n", index, "", 2 * loops.size(),
                        describe(program.instructions()[index]));
  });
  return text;
}

}  // namespace nnrun
