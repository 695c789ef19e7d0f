#pragma once

#include <cstddef>

#include "sdk/backend.hpp"

namespace nnrun::sdk {

/// The size of the host's memory.
uint64_t host_memory_bytes();

/// Memory of a backend that computes on the host; aligned to a cache line.
class HostMemory final : public Memory {
 public:
  explicit HostMemory(uint64_t bytes);
  ~HostMemory() override;

  std::byte* data() const { return data_; }
  void write(uint64_t offset, const void* source, uint64_t bytes) override;
  void read(uint64_t offset, void* destination, uint64_t bytes) override;

 private:
  std::byte* data_ = nullptr;
};

}  // namespace nnrun::sdk
