#include "sdk/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "sdk/transfers.hpp"

namespace nnrun::sdk {
namespace {

[[noreturn]] void refuse_other_processes(nnrun_status status) {
  throw Failure(status, "it has no way of its own to other processes");
}

}  // namespace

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

void HostTransfers::upload(Memory& memory, uint64_t offset, const void* source, uint64_t bytes) {
  memory.write(offset, source, bytes);
}

void HostTransfers::move(std::span<const Move> moves) {
  for (const auto& [from, to, bytes] : moves) {
    if (from.device == nullptr || to.device == nullptr) refuse_other_processes(NNRUN_INVALID);
    from.memory->read(from.offset, static_cast<HostMemory*>(to.memory)->data() + to.offset, bytes);
  }
}

void HostTransfers::invite(nnrun_invitation& /*invitation*/) {
  refuse_other_processes(NNRUN_UNSUPPORTED);
}

void HostTransfers::connect(Device& /*device*/, const nnrun_invitation& /*invitation*/,
                            uint32_t /*rank*/, uint32_t /*count*/) {
  refuse_other_processes(NNRUN_UNSUPPORTED);
}

}  // namespace nnrun::sdk
