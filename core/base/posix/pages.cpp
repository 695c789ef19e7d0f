#include "base/pages.hpp"

#include <sys/mman.h>

namespace nnrun {

void ReleasePages::operator()(void* memory) const { munmap(memory, size); }

Pages allocate_pages(std::size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  return {memory, ReleasePages{size}};
}

void prefer_huge_pages(std::span<const std::byte> memory) {
  constexpr std::size_t huge_page = 2 << 20;
  void* start = const_cast<std::byte*>(memory.data());
  std::size_t size = memory.size();
  if (std::align(huge_page, huge_page, start, size))
    madvise(start, size - size % huge_page, MADV_HUGEPAGE);
}

}  // namespace nnrun
