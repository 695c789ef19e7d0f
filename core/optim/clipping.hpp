#pragma once

#include <span>

#include "graph/lowering.hpp"

namespace nnrun {

/// Writes, and returns, the factor that brings the norm of all gradients together down to `limit`:
/// min(1, limit / (norm + 1e-6)), as torch.nn.utils.clip_grad_norm_ defines it.
Operand clipping_factor(Program& program, std::span<const TensorView> gradients,
                        const Operand& limit);

}  // namespace nnrun
