#pragma once

#include <CL/cl.h>

#include <memory>
#include <string_view>
#include <type_traits>

namespace nnrun::opencl {

/// Throws sdk::Failure unless `status` is CL_SUCCESS. `doing` completes "while ...".
void check(cl_int status, std::string_view doing);

template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};
template <typename Handle, auto Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using Context = Owned<cl_context, clReleaseContext>;
using Queue = Owned<cl_command_queue, clReleaseCommandQueue>;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Program = Owned<cl_program, clReleaseProgram>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Event = Owned<cl_event, clReleaseEvent>;

/// Calls one of OpenCL's creating functions, which take a status last.
template <typename Result, typename Create, typename... Args>
Result create(std::string_view doing, Create function, Args... args) {
  cl_int status = CL_SUCCESS;
  Result result(function(args..., &status));
  check(status, doing);
  return result;
}

}  // namespace nnrun::opencl
