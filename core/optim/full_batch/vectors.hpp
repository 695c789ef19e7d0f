#pragma once

#include "ir/program.hpp"

namespace nnrun {

/// `out` becomes the dot product of `count` neighbouring reals from `a` and from `b` on.
void write_dot(Program& program, const Operand& out, const Operand& a, const Operand& b,
               int64_t count);

}  // namespace nnrun
