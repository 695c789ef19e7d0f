#include "cpu/jit/compiler.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "cpu/jit/x86.hpp"

namespace nnrun::cpu::jit {

bool Compiler::is_available(const Target& target) {
  if (!has_x86_generator || target.registers == 0) return false;
  static const bool is_allowed = [&] {
    Compiler probe(target);
    probe.allocate(1);
    return probe.seal();
  }();
  return is_allowed;
}

Compiler::~Compiler() {
  for (const std::span mapping : mappings_) munmap(mapping.data(), mapping.size());
}

Step Compiler::compile(const Kernel& kernel) {
  if constexpr (has_x86_generator) {
    const std::vector<std::byte> code = x86_code(kernel, target_);
    std::byte* const place = allocate(code.size());
    std::ranges::copy(code, place);
    return reinterpret_cast<void (*)(Frame&)>(place);
  }
  return {};
}

bool Compiler::seal() {
  return std::ranges::all_of(mappings_, [](std::span<std::byte> mapping) {
    return mprotect(mapping.data(), mapping.size(), PROT_READ | PROT_EXEC) == 0;
  });
}

/// Kernels follow each other, since on pages of their own they would compete for the same places in
/// the instruction cache.
std::byte* Compiler::allocate(size_t bytes) {
  constexpr size_t line = 64, least_mapping = 256 << 10;
  bytes = (bytes + line - 1) / line * line;
  if (bytes > free_.size()) {
    const size_t size = std::max(bytes, least_mapping);
    void* const first =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (first == MAP_FAILED) throw std::bad_alloc();
    free_ = mappings_.emplace_back(static_cast<std::byte*>(first), size);
  }
  return std::exchange(free_, free_.subspan(bytes)).data();
}

}  // namespace nnrun::cpu::jit
