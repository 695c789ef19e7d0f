// The host's own cores, with SIMD.
#include <fstream>
#include <string>

#include "cpu/runtime/executable.hpp"
#include "sdk/host_memory.hpp"
#include "sdk/transfers.hpp"

namespace nnrun::cpu {
namespace {

std::string processor_name() {
  std::ifstream description("/proc/cpuinfo");
  for (std::string line; std::getline(description, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "the host's processor";
}

class Device final : public sdk::Device {
 public:
  explicit Device(uint32_t threads) : target_(choose_target()), pool_(threads) {}

 private:
  std::unique_ptr<sdk::Memory> allocate(uint64_t bytes) override {
    return std::make_unique<sdk::HostMemory>(bytes);
  }

  std::unique_ptr<sdk::Executable> prepare(const nnrun_program& program,
                                           std::span<sdk::Memory* const> bindings) override {
    return make_executable(program, bindings, target_, pool_);
  }

  const Target& target_;
  ThreadPool pool_;
};

class Backend final : public sdk::Backend, public sdk::HostTransfers {
  uint32_t count_devices() override { return 1; }

  void describe(uint32_t /*index*/, nnrun_device_info& info) override {
    sdk::set_text(info.driver, std::string(choose_target().name) + " kernels");
    sdk::set_text(info.name, processor_name());
    info.kind = NNRUN_DEVICE_CPU;
    info.types = sdk::all_types;
    info.memory_bytes = sdk::host_memory_bytes();
  }

  std::unique_ptr<sdk::Device> open(uint32_t /*index*/,
                                    const nnrun_device_options& options) override {
    return std::make_unique<Device>(options.threads);
  }
};

}  // namespace
}  // namespace nnrun::cpu

const nnrun_plugin* nnrun_plugin_entry() {
  static nnrun::cpu::Backend backend;
  return nnrun::sdk::export_plugin("cpu", backend);
}
