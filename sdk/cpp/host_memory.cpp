#include "sdk/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace nnrun::sdk {

uint64_t host_memory_bytes() {
  return static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

HostMemory::HostMemory(uint64_t bytes) : Memory(bytes) {
  constexpr size_t cache_line = 64;
  constexpr size_t huge_page = 2 << 20;
  const size_t alignment = bytes < huge_page ? cache_line : huge_page;
  // The kernel would grant more than there is, and kill the process once it is touched.
  if (bytes <= host_memory_bytes()) {
    data_ =
        static_cast<std::byte*>(std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment));
  }
  if (data_ == nullptr) {
    throw Failure(NNRUN_OUT_OF_MEMORY,
                  "the host has no room for " + std::to_string(bytes) + " more bytes");
  }
  if (alignment == huge_page) madvise(data_, bytes, MADV_HUGEPAGE);
}

HostMemory::~HostMemory() { std::free(data_); }

void HostMemory::write(uint64_t offset, const void* source, uint64_t bytes) {
  std::memcpy(data_ + offset, source, bytes);
}

void HostMemory::read(uint64_t offset, void* destination, uint64_t bytes) {
  std::memcpy(destination, data_ + offset, bytes);
}

}  // namespace nnrun::sdk
