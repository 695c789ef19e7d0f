#pragma once

#include <cstddef>
#include <vector>

#include "cpu/jit/kernel.hpp"

namespace nnrun::cpu::jit {

inline constexpr bool has_x86_generator = NNRUN_HAS_XBYAK;

/// A function of the frame, for AVX2 or AVX-512. It may be placed at any multiple of 64 bytes.
std::vector<std::byte> x86_code(const Kernel& kernel, const Target& target);

}  // namespace nnrun::cpu::jit
