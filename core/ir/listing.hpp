#pragma once

#include <string>

#include "ir/program.hpp"

namespace nnrun {

/// One line, such as "tanh f32 1x32: b4[n] <- b3[n]  # layer 1". Loop axes are i0, i1...
std::string describe(const nnrun_instruction& instruction);
/// The buffers, then the numbered instructions, indented by loop.
std::string listing(const Program& program);

}  // namespace nnrun
