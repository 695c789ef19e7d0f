#pragma once

#include <string>
#include <vector>

#include "gpu/kernel_cache.hpp"
#include "gpu/target.hpp"

// NVRTC. An architecture is a compute capability times ten: 90 for an H100.
namespace nnrun::cuda {

std::string compiler_version();

gpu::Target target_for(int architecture, int multiprocessors);

/// Throws sdk::Failure, with the way out, if NVRTC can't compile for it.
void require_architecture(int architecture);

/// An image for cuModuleLoadData of each source, taken from the cache or compiled on as many
/// threads as there are cores. `device` names the GPU and its driver.
std::vector<std::string> compile(const std::vector<std::string>& sources, int architecture,
                                 const std::string& device, const gpu::KernelCache& cache);

}  // namespace nnrun::cuda
