#include "cuda/lane.hpp"

#include "sdk/backend.hpp"

namespace nnrun::cuda {
namespace {

constexpr std::string_view ordering = "ordering transfers";

}  // namespace

Lane::Lane(CUdevice device, CUcontext context, CUstream work)
    : device_(device), context_(context), work_(work), known_peers_{device} {
  constexpr std::string_view doing = "opening the device";
  // NCCL moves bytes with kernels, which must not queue behind the blocks of a large product.
  int least = 0, greatest = 0;
  check(driver().cuCtxGetStreamPriorityRange(&least, &greatest), doing);
  CUstream created = nullptr;
  check(driver().cuStreamCreateWithPriority(&created, CU_STREAM_NON_BLOCKING, greatest), doing);
  stream_.reset(created);
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), doing);
  event_.reset(event);
}

// A wait is for the event's latest record at the time of the call, so one event serves all.
void Lane::follow_work() {
  check(driver().cuEventRecord(event_.get(), work_), ordering);
  follow(*this);
}

void Lane::lead_work() {
  mark();
  check(driver().cuStreamWaitEvent(work_, event_.get(), 0), ordering);
}

void Lane::mark() { check(driver().cuEventRecord(event_.get(), stream()), ordering); }

void Lane::follow(const Lane& other) {
  check(driver().cuStreamWaitEvent(stream(), other.event_.get(), 0), ordering);
}

void Lane::copy(CUdeviceptr source, const Lane& other, CUdeviceptr destination, uint64_t bytes) {
  if (known_peers_.insert(other.device_).second) open_way_to(other);
  check(driver().cuMemcpyPeerAsync(destination, other.context_, source, context_, bytes, stream()),
        "copying to another device");
}

void Lane::open_way_to(const Lane& other) {
  constexpr std::string_view doing = "opening the way to another device";
  int is_possible = 0;
  check(driver().cuDeviceCanAccessPeer(&is_possible, device_, other.device_), doing);
  if (is_possible == 0) return;
  const CUresult result = driver().cuCtxEnablePeerAccess(other.context_, 0);
  // Over PCIe a GPU has at most eight peers. Copies to the rest still work.
  if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED || result == CUDA_ERROR_TOO_MANY_PEERS) {
    return;
  }
  check(result, doing);
}

void Lane::connect(const nnrun_invitation& invitation, uint32_t rank, uint32_t count) {
  communicator_.emplace(invitation, rank, count);
}

const Communicator& Lane::communicator() const {
  if (!communicator_) throw sdk::Failure(NNRUN_INVALID, "the device isn't connected");
  return *communicator_;
}

}  // namespace nnrun::cuda
