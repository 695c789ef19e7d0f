#include "opencl/check.hpp"

#include <fmt/format.h>

#include "sdk/backend.hpp"

namespace nnrun::opencl {
namespace {

const char* meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device ran out of resources, or a kernel crashed";
    case CL_OUT_OF_HOST_MEMORY: return "the host is out of memory";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "a kernel failed";
    case CL_INVALID_WORK_GROUP_SIZE: return "the driver refused a work-group's size";
    case CL_INVALID_BUFFER_SIZE: return "the driver refused a buffer's size";
    default: return "the driver failed";
  }
}

}  // namespace

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  const bool no_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  throw sdk::Failure(
      no_memory ? NNRUN_OUT_OF_MEMORY : NNRUN_FAILED,
      fmt::format("{} while {} (OpenCL error {})", meaning_of(status), doing, status));
}

}  // namespace nnrun::opencl
