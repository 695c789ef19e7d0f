#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "cpu/jit/kernel.hpp"

namespace nnrun::cpu::jit {

/// Turns fused kernels into machine code, and owns that code. Its memory is never writable and
/// executable at once.
class Compiler {
 public:
  /// False where the target has no code generator, or the system forbids new code.
  static bool is_available(const Target& target);

  explicit Compiler(const Target& target) : target_(target) {}
  Compiler(const Compiler&) = delete;
  Compiler& operator=(const Compiler&) = delete;
  ~Compiler();

  /// The step may run after `seal`.
  Step compile(const Kernel& kernel);
  /// Follows the last kernel. False if the system refuses.
  bool seal();

 private:
  std::byte* allocate(size_t bytes);

  const Target& target_;
  std::vector<std::span<std::byte>> mappings_;
  std::span<std::byte> free_;
};

}  // namespace nnrun::cpu::jit
