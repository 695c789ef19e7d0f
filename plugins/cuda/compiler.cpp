#include "cuda/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "sdk/backend.hpp"

namespace nnrun::cuda {
namespace {

template <typename GetSize, typename Get>
std::string fetch(const Nvrtc& nvrtc, nvrtcProgram program, GetSize get_size, Get get) {
  size_t size = 0;
  nvrtc.check(get_size(program, &size));
  std::string bytes(size, '\0');
  nvrtc.check(get(program, bytes.data()));
  return bytes;
}

/// For a GPU newer than NVRTC, the driver finishes the job from PTX.
int nearest_architecture(const Nvrtc& nvrtc, int architecture) {
  return *(std::ranges::upper_bound(nvrtc.architectures, architecture) - 1);
}

std::vector<std::string> options_for(const Nvrtc& nvrtc, int architecture) {
  const int nearest = nearest_architecture(nvrtc, architecture);
  std::vector<std::string> options{
      fmt::format("--gpu-architecture={}_{}", nearest == architecture ? "sm" : "compute", nearest),
      "--fmad=false",
      "--ftz=false",
      "--prec-div=true",
      "--prec-sqrt=true",
      "--disable-warnings"};
  // It then needn't parse the declarations of textures and the like.
  if (std::pair(nvrtc.major, nvrtc.minor) >= std::pair(12, 4)) options.emplace_back("--minimal");
  return options;
}

std::string key_of(const Nvrtc& nvrtc, const std::string& source, int architecture,
                   const std::string& device) {
  return fmt::format("{}\n{}\n{}\n{}", device, nvrtc.name(),
                     fmt::join(options_for(nvrtc, architecture), "\n"), source);
}

std::string compile_one(const Nvrtc& nvrtc, const std::string& source, int architecture,
                        const std::string& device, const gpu::KernelCache& cache) {
  const std::string key = key_of(nvrtc, source, architecture, device);
  if (std::optional<std::string> image = cache.find(key)) return std::move(*image);

  const bool native = nearest_architecture(nvrtc, architecture) == architecture;
  const std::vector<std::string> words = options_for(nvrtc, architecture);
  std::vector<const char*> options(words.size());
  std::ranges::transform(words, options.begin(), &std::string::c_str);
  nvrtcProgram program = nullptr;
  nvrtc.check(
      nvrtc.nvrtcCreateProgram(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
      &program, nvrtc.nvrtcDestroyProgram);
  if (nvrtc.nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
      NVRTC_SUCCESS) {
    throw sdk::Failure(NNRUN_FAILED, "NVRTC could not compile the kernels: " +
                                         fetch(nvrtc, program, nvrtc.nvrtcGetProgramLogSize,
                                               nvrtc.nvrtcGetProgramLog));
  }
  std::string image = native ? fetch(nvrtc, program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN)
                             : fetch(nvrtc, program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX);
  cache.store(key, image);
  return image;
}

}  // namespace

gpu::Target target_for(int architecture, int multiprocessors) {
  return {.dialect = &gpu::cuda_dialect(),
          .shared_bytes = 48 << 10,
          .unit_threads = 512,
          .unit_shared_bytes = (architecture == 90 || architecture == 100 ? 227
                                : architecture >= 80                      ? 99
                                                                          : 48)
                               << 10,
          .compute_units = multiprocessors,
          .most_arguments = 512,
          .most_sources = 12,
          .overlaps_launches = architecture >= 90,
          .syncs_work_groups = true,
          .copies_in_background = architecture >= 80,
          .has_f64_tensor_cores = architecture == 90 || architecture == 100,
          .has_library = true};
}

bool are_cached(const Nvrtc& nvrtc, const std::vector<std::string>& sources, int architecture,
                const std::string& device, const gpu::KernelCache& cache) {
  return std::ranges::all_of(sources, [&](const std::string& source) {
    return cache.has(key_of(nvrtc, source, architecture, device));
  });
}

std::vector<std::string> compile(const Nvrtc& nvrtc, const std::vector<std::string>& sources,
                                 int architecture, const std::string& device,
                                 const gpu::KernelCache& cache) {
  std::vector<std::string> images(sources.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t own = next++; own < sources.size(); own = next++) {
      images[own] = compile_one(nvrtc, sources[own], architecture, device, cache);
    }
  };
  const size_t threads = std::min<size_t>(sources.size(), std::thread::hardware_concurrency());
  std::vector<std::future<void>> others;
  while (others.size() + 1 < threads) others.push_back(std::async(work));
  work();
  for (std::future<void>& other : others) other.get();
  return images;
}

}  // namespace nnrun::cuda
