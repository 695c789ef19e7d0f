#include "cuda/nvrtc.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "cuda/library.hpp"
#include "sdk/backend.hpp"

namespace nnrun::cuda {
namespace {

/// CUDA 13 dropped the GPUs before this.
constexpr int turing_architecture = 75;

std::string capability_text(int architecture) {
  return fmt::format("{}.{}", architecture / 10, architecture % 10);
}

Nvrtc load_nvrtc(const std::string& file) {
  void* library = load_library(file, "one can't be loaded");
  Nvrtc nvrtc{};
#define NNRUN_LOOK_UP(function) look_up(library, file, #function, nvrtc.function);
  NNRUN_NVRTC_FUNCTIONS(NNRUN_LOOK_UP)
#undef NNRUN_LOOK_UP
  nvrtc.check(nvrtc.nvrtcVersion(&nvrtc.major, &nvrtc.minor));
  int count = 0;
  nvrtc.check(nvrtc.nvrtcGetNumSupportedArchs(&count));
  nvrtc.architectures.resize(count);
  nvrtc.check(nvrtc.nvrtcGetSupportedArchs(nvrtc.architectures.data()));
  return nvrtc;
}

/// Empty if it fits.
std::string misfit(const Nvrtc& nvrtc, int architecture, int driver_major) {
  if (nvrtc.major > driver_major) return nvrtc.name() + " needs a newer driver";
  if (architecture >= nvrtc.architectures.front()) return "";
  return fmt::format("{} starts at {}", nvrtc.name(), capability_text(nvrtc.architectures.front()));
}

}  // namespace

std::string Nvrtc::name() const { return fmt::format("NVRTC {}.{}", major, minor); }

void Nvrtc::check(nvrtcResult result) const {
  if (result == NVRTC_SUCCESS) return;
  throw sdk::Failure(NNRUN_FAILED, fmt::format("NVRTC failed: {}", nvrtcGetErrorString(result)));
}

std::vector<std::string> nvrtc_files() {
  const char* chosen = std::getenv("NNRUN_NVRTC");
  if (chosen != nullptr && *chosen != '\0') return {chosen};
  return {"libnvrtc.so.13", "libnvrtc.so.12"};
}

Nvrtc choose_nvrtc(int architecture, int driver_major, const std::vector<std::string>& files) {
  std::string reasons;
  for (const std::string& file : files) {
    if (!reasons.empty()) reasons += "; ";
    try {
      Nvrtc nvrtc = load_nvrtc(file);
      const std::string reason = misfit(nvrtc, architecture, driver_major);
      if (reason.empty()) return nvrtc;
      reasons += reason;
    } catch (const sdk::Failure& failure) {
      reasons += failure.what();
    }
  }
  const bool takes_13 = architecture >= turing_architecture && driver_major >= 13;
  throw sdk::Failure(
      NNRUN_UNSUPPORTED,
      fmt::format("no NVRTC suits compute capability {} and a driver for CUDA {}: {}. Install "
                  "NVRTC {} from the CUDA Toolkit, name its file in NNRUN_NVRTC, or use "
                  "--backend=opencl",
                  capability_text(architecture), driver_major, reasons,
                  takes_13 ? "13 or 12" : "12"));
}

}  // namespace nnrun::cuda
