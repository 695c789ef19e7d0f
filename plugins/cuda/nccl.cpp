#include "cuda/nccl.hpp"

#include <fmt/format.h>

#include <cstring>

#include "cuda/library.hpp"
#include "sdk/backend.hpp"

namespace nnrun::cuda {
namespace {

// The few calls used here have been the same since NCCL 2.13. Declaring them spares the build a
// package that the CUDA Toolkit doesn't include.
struct NcclId {
  char bytes[128];
};
static_assert(sizeof(NcclId) <= sizeof(nnrun_invitation));
constexpr int nccl_success = 0;
constexpr int nccl_invalid_usage = 5;
constexpr int nccl_in_progress = 7;
constexpr int nccl_int8 = 0;

struct Nccl {
  int (*get_unique_id)(NcclId*);
  int (*init_rank)(ncclComm**, int count, NcclId, int rank);
  int (*abort)(ncclComm*);
  int (*async_error)(ncclComm*, int*);
  int (*send)(const void*, size_t, int type, int peer, ncclComm*, CUstream);
  int (*receive)(void*, size_t, int type, int peer, ncclComm*, CUstream);
  int (*start_group)();
  int (*end_group)();
  const char* (*error_string)(int);
  const char* (*last_error)(ncclComm*);
};

Nccl load_nccl() {
  void* library = load_library("libnccl.so.2", "NCCL isn't installed");
  Nccl functions{};
  look_up(library, "NCCL", "ncclGetUniqueId", functions.get_unique_id);
  look_up(library, "NCCL", "ncclCommInitRank", functions.init_rank);
  look_up(library, "NCCL", "ncclCommAbort", functions.abort);
  look_up(library, "NCCL", "ncclCommGetAsyncError", functions.async_error);
  look_up(library, "NCCL", "ncclSend", functions.send);
  look_up(library, "NCCL", "ncclRecv", functions.receive);
  look_up(library, "NCCL", "ncclGroupStart", functions.start_group);
  look_up(library, "NCCL", "ncclGroupEnd", functions.end_group);
  look_up(library, "NCCL", "ncclGetErrorString", functions.error_string);
  look_up(library, "NCCL", "ncclGetLastError", functions.last_error);
  return functions;
}

const Nccl& nccl() {
  static const Nccl functions = load_nccl();
  return functions;
}

void check_nccl(int result, std::string_view doing, nnrun_status status = NNRUN_FAILED) {
  if (result == nccl_success) return;
  throw sdk::Failure(status, fmt::format("NCCL failed while {}: {} ({})", doing,
                                         nccl().last_error(nullptr), nccl().error_string(result)));
}

void* pointer_to(CUdeviceptr address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

void invite_processes(nnrun_invitation& invitation) {
  NcclId id{};
  check_nccl(nccl().get_unique_id(&id), "starting", NNRUN_UNSUPPORTED);
  invitation = {};
  std::memcpy(invitation.bytes, id.bytes, sizeof(id));
}

Communicator::Communicator(const nnrun_invitation& invitation, uint32_t rank, uint32_t count) {
  NcclId id{};
  std::memcpy(id.bytes, invitation.bytes, sizeof(id));
  const int result =
      nccl().init_rank(&handle_, static_cast<int>(count), id, static_cast<int>(rank));
  // That is its answer, on all ranks, when two of them have the same GPU.
  check_nccl(result, "connecting", result == nccl_invalid_usage ? NNRUN_UNSUPPORTED : NNRUN_FAILED);
}

// Unlike ncclCommDestroy, this doesn't wait for the other ranks, which may have failed.
Communicator::~Communicator() { nccl().abort(handle_); }

void Communicator::send(CUdeviceptr source, uint64_t bytes, uint64_t peer, CUstream stream) const {
  check_nccl(
      nccl().send(pointer_to(source), bytes, nccl_int8, static_cast<int>(peer), handle_, stream),
      "sending");
}

void Communicator::receive(CUdeviceptr destination, uint64_t bytes, uint64_t peer,
                           CUstream stream) const {
  check_nccl(nccl().receive(pointer_to(destination), bytes, nccl_int8, static_cast<int>(peer),
                            handle_, stream),
             "receiving");
}

void Communicator::poll() const {
  int state = nccl_success;
  check_nccl(nccl().async_error(handle_, &state), "asking for errors");
  if (state != nccl_in_progress) check_nccl(state, "moving bytes");
}

void Communicator::together(const std::function<void()>& calls) {
  check_nccl(nccl().start_group(), "starting transfers");
  try {
    calls();
  } catch (const sdk::Failure&) {
    nccl().end_group();
    throw;
  }
  check_nccl(nccl().end_group(), "starting transfers");
}

}  // namespace nnrun::cuda
