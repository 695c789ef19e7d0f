#pragma once

#include "train/programs/jacobian.hpp"

namespace nnrun {

/// Writes the lower triangle of J'J to `out`, whose rows are `JacobianColumns::stride` apart. J
/// includes its errors, so the last row holds J'e and then the sum of the squared errors. It stands
/// outside all loops.
///
/// J is held a slab at a time. `slab_bytes` bounds that, and is 0 for the usual. It changes at most
/// the sign of a zero.
void write_normal_matrix(NamedProgram& program, const Plan& plan, const Operand& out,
                         int64_t slab_bytes = 0);

}  // namespace nnrun
