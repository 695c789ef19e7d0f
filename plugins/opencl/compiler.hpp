#pragma once

#include "gpu/runtime/kernel_cache.hpp"
#include "opencl/hardware.hpp"

namespace nnrun::opencl {

/// Builds `source` for the device, or takes it from the cache.
Program compile(cl_context context, const Hardware& hardware, const gpu::KernelCache& cache,
                const std::string& source);

}  // namespace nnrun::opencl
