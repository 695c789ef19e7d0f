// A backend that compiles each program's CUDA kernels with NVRTC, for Hopper, Turing or Pascal,
// and then runs the program as `reference` does. It needs no GPU. Its last device is Hopper with
// 64-bit indices in every kernel.
#include "cuda/compiler.hpp"
#include "gpu/lower.hpp"
#include "reference/executable.hpp"
#include "sdk/host_memory.hpp"

namespace nnrun {
namespace {

struct Card {
  int architecture;
  bool has_wide_indices = false;
};

constexpr auto cards = std::to_array<Card>({{90}, {75}, {61}, {90, true}});
constexpr int newest_driver = 13;

class Device final : public sdk::Device {
 public:
  explicit Device(const Card& card)
      : architecture_(card.architecture),
        target_(cuda::target_for(architecture_, 132)),
        nvrtc_(cuda::choose_nvrtc(architecture_, newest_driver)) {
    if (card.has_wide_indices) target_.narrow_index_limit = 0;
  }

 private:
  std::unique_ptr<sdk::Memory> allocate(uint64_t bytes) override {
    return std::make_unique<sdk::HostMemory>(bytes);
  }

  std::unique_ptr<sdk::Executable> prepare(const nnrun_program& program,
                                           std::span<sdk::Memory* const> bindings) override {
    const gpu::Module module = gpu::lower(program, target_);
    const auto compile = [&](const std::vector<std::string>& sources) {
      return cuda::compile(nvrtc_, sources, architecture_, "", gpu::KernelCache(nullptr));
    };
    const std::vector<std::string> images = compile(module.sources);
    for (const gpu::Kernel& kernel : module.kernels) {
      if (kernel.gemm || images[kernel.source].find(kernel.name) != std::string::npos) continue;
      throw sdk::Failure(NNRUN_FAILED, "NVRTC gave no code for " + kernel.name);
    }
    if (module.uses_tensor_cores) compile({gpu::tensor_probe_source()});
    return reference::make_executable(program, bindings);
  }

  int architecture_;
  gpu::Target target_;
  cuda::Nvrtc nvrtc_;
};

class Backend final : public sdk::Backend {
  uint32_t count_devices() override { return cards.size(); }

  void describe(uint32_t index, nnrun_device_info& info) override {
    info.types = sdk::all_types;
    sdk::set_text(info.name, "compiler for sm_" + std::to_string(cards[index].architecture) +
                                 (cards[index].has_wide_indices ? ", 64-bit indices" : ""));
  }

  std::unique_ptr<sdk::Device> open(uint32_t index,
                                    const nnrun_device_options& /*options*/) override {
    return std::make_unique<Device>(cards[index]);
  }
};

}  // namespace
}  // namespace nnrun

const nnrun_plugin* nnrun_plugin_entry() {
  static nnrun::Backend backend;
  return nnrun::sdk::export_plugin("nvrtc", backend);
}
