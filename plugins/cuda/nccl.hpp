#pragma once

#include <cstdint>
#include <functional>

#include "cuda/driver.hpp"
#include "nnrun/transfers.h"

struct ncclComm;

// NCCL, loaded when first needed, as a carrier of bytes between processes. Where it is absent,
// these throw sdk::Failure with NNRUN_UNSUPPORTED.
namespace nnrun::cuda {

void invite_processes(nnrun_invitation& invitation);

/// A device's way to those of other processes. Its context is current in all calls.
class Communicator {
 public:
  Communicator(const nnrun_invitation& invitation, uint32_t rank, uint32_t count);
  Communicator(const Communicator&) = delete;
  ~Communicator();

  void send(CUdeviceptr source, uint64_t bytes, uint64_t peer, CUstream stream) const;
  void receive(CUdeviceptr destination, uint64_t bytes, uint64_t peer, CUstream stream) const;
  /// Throws if a transfer has failed in the background; its stream would wait for ever. Any thread
  /// may call it, with no context.
  void poll() const;
  /// Starts all that `calls` sends and receives at once, so that none waits for another.
  static void together(const std::function<void()>& calls);

 private:
  ncclComm* handle_ = nullptr;
};

}  // namespace nnrun::cuda
