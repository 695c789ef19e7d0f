#pragma once

#include <string>
#include <vector>

#include "cuda/nvrtc.hpp"
#include "gpu/runtime/kernel_cache.hpp"
#include "gpu/target.hpp"

namespace nnrun::cuda {

gpu::Target target_for(int architecture, int multiprocessors);

/// An image for cuModuleLoadData of each source, taken from the cache or compiled on as many
/// threads as there are cores. `device` names the GPU and its driver. `nvrtc` knows the
/// architecture, or an older one.
std::vector<std::string> compile(const Nvrtc& nvrtc, const std::vector<std::string>& sources,
                                 int architecture, const std::string& device,
                                 const gpu::KernelCache& cache);

/// Whether `compile` would probably find them all.
bool are_cached(const Nvrtc& nvrtc, const std::vector<std::string>& sources, int architecture,
                const std::string& device, const gpu::KernelCache& cache);

}  // namespace nnrun::cuda
