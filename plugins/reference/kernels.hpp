#pragma once

#include <cstddef>
#include <span>

#include "nnrun/abi.h"

namespace nnrun::reference {

/// The first byte of each of a program's buffers.
using Buffers = std::span<std::byte* const>;

/// Carries out one task of nnrun/walker.h, an element at a time.
void execute(const nnrun_instruction& task, Buffers buffers);

}  // namespace nnrun::reference
