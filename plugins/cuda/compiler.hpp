#pragma once

#include <string>

#include "gpu/kernel_cache.hpp"
#include "gpu/target.hpp"

// NVRTC. An architecture is a compute capability times ten: 90 for an H100.
namespace nnrun::cuda {

std::string compiler_version();

gpu::Target target_for(int architecture, int multiprocessors);

/// Throws sdk::Failure, with the way out, if NVRTC can't compile for it.
void require_architecture(int architecture);

/// An image for cuModuleLoadData, compiled now or taken from the cache. `device` names the GPU and
/// its driver.
std::string compile(const std::string& source, int architecture, const std::string& device,
                    const gpu::KernelCache& cache);

}  // namespace nnrun::cuda
