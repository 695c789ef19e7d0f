#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace nnrun {

struct ReleasePages {
  std::size_t size;
  void operator()(void* memory) const;
};
using Pages = std::unique_ptr<void, ReleasePages>;

/// Memory that goes back to the system when it is freed, which malloc can't promise.
Pages allocate_pages(std::size_t size);

/// For memory that is about to be filled: faults on small pages can cost more than the filling.
void prefer_huge_pages(std::span<const std::byte> memory);

}  // namespace nnrun
