#pragma once

#include <span>

#include "ir/program.hpp"

namespace nnrun {

/// Makes the innermost loop around all uses of each local buffer its owner.
void assign_owners(std::span<nnrun_buffer> buffers,
                   std::span<const nnrun_instruction> instructions);

/// Throws std::logic_error, naming the instruction, if the program breaks a rule of nnrun/abi.h on
/// types, strides, bounds or nesting. Overlaps and unset elements are not looked for.
void validate(const Program& program);

}  // namespace nnrun
