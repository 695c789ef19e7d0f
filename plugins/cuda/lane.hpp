#pragma once

#include <optional>
#include <set>

#include "cuda/driver.hpp"
#include "cuda/nccl.hpp"

namespace nnrun::cuda {

/// A device's second stream, on which bytes move while kernels run on its first. The device's
/// context is current in all calls.
class Lane {
 public:
  /// `work` is the first stream.
  Lane(CUdevice device, CUcontext context, CUstream work);

  CUstream stream() const { return stream_.get(); }

  /// Later moves come after the device's work so far.
  void follow_work();
  /// Later work comes after the moves so far.
  void lead_work();
  /// Notes how far the lane has come, for others to `follow`.
  void mark();
  void follow(const Lane& other);

  void copy(CUdeviceptr source, const Lane& other, CUdeviceptr destination, uint64_t bytes);
  void connect(const nnrun_invitation& invitation, uint32_t rank, uint32_t count);
  const Communicator& communicator() const;

 private:
  /// Without this, the driver takes copies between two GPUs through the host's memory.
  void open_way_to(const Lane& other);

  CUdevice device_;
  CUcontext context_;
  CUstream work_;
  Owned<CUstream, &Driver::cuStreamDestroy> stream_;
  Owned<CUevent, &Driver::cuEventDestroy> event_;
  std::set<CUdevice> known_peers_;
  std::optional<Communicator> communicator_;
};

}  // namespace nnrun::cuda
