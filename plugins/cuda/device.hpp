#pragma once

#include "cuda/driver.hpp"
#include "cuda/lane.hpp"
#include "cuda/nvrtc.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "gpu/target.hpp"
#include "sdk/monitor.hpp"

namespace nnrun::cuda {

void describe_device(uint32_t index, nnrun_device_info& info);
/// Throws sdk::Failure, with the way out, if none suits the GPU and the driver.
Nvrtc nvrtc_for(uint32_t index);

/// A GPU and the one stream that all its computing goes through.
class Device final : public sdk::Device {
 public:
  Device(uint32_t index, const char* cache_folder);
  ~Device() override;

  std::unique_ptr<sdk::Memory> allocate(uint64_t bytes) override;
  std::unique_ptr<sdk::Executable> prepare(const nnrun_program& program,
                                           std::span<sdk::Memory* const> bindings) override;
  void finish() override;

  /// Makes the device's context the calling thread's while it lives.
  class Current {
   public:
    explicit Current(const Device& device) { driver().cuCtxPushCurrent(device.context_); }
    Current(const Current&) = delete;
    ~Current() { driver().cuCtxPopCurrent(nullptr); }
  };

  CUstream stream() const { return stream_; }
  /// Made when first asked for. The device is current.
  Lane& lane();
  /// Page-locked memory for small reads, made when first asked for. The device is current.
  std::span<std::byte> landing();
  /// Waits for both streams, whatever comes of it. The device is current.
  void drain() const;
  void connect(const nnrun_invitation& invitation, uint32_t rank, uint32_t count);
  /// Throws if bytes between processes have failed to move. It may overlap other calls.
  void poll() const;
  /// What is left to allocate, beside other processes and the driver's own needs.
  uint64_t free_bytes() const;
  const Nvrtc& nvrtc() const { return nvrtc_; }
  uint64_t memory_bytes() const { return memory_bytes_; }
  const gpu::Target& target() const { return target_; }
  bool has_compiled(const std::vector<std::string>& sources) const;
  /// Images for cuModuleLoadData. It may overlap other calls.
  std::vector<std::string> compile(const std::vector<std::string>& sources) const;

 private:
  CUdevice device_;
  int architecture_;
  Nvrtc nvrtc_;
  uint64_t memory_bytes_ = 0;
  std::string identity_;
  gpu::Target target_;
  gpu::KernelCache cache_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  std::optional<Lane> lane_;
  Owned<void*, &Driver::cuMemFreeHost> landing_;
  const Communicator* communicator_ = nullptr;  ///< The lane's, once it is connected
};

class Memory final : public sdk::Memory {
 public:
  Memory(Device& device, uint64_t bytes);
  ~Memory() override;

  CUdeviceptr address() const { return address_; }
  void write(uint64_t offset, const void* source, uint64_t bytes) override;
  void read(uint64_t offset, void* destination, uint64_t bytes) override;
  /// Writes beside the kernels that are running.
  void upload(uint64_t offset, const void* source, uint64_t bytes);

 private:
  Device& device_;
  CUdeviceptr address_ = 0;
};

}  // namespace nnrun::cuda
