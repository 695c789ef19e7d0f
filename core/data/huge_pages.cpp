#include "data/huge_pages.hpp"

#include <sys/mman.h>

namespace nnrun {

void prefer_huge_pages(std::span<const std::byte> memory) {
  constexpr std::size_t huge_page = 2 << 20;
  void* start = const_cast<std::byte*>(memory.data());
  std::size_t size = memory.size();
  if (std::align(huge_page, huge_page, start, size))
    madvise(start, size - size % huge_page, MADV_HUGEPAGE);
}

}  // namespace nnrun
