// The specification, runnable: plain scalar loops on one thread.
#include "reference/executable.hpp"
#include "sdk/host_memory.hpp"

namespace nnrun::reference {
namespace {

class Device final : public sdk::Device {
  std::unique_ptr<sdk::Memory> allocate(uint64_t bytes) override {
    return std::make_unique<sdk::HostMemory>(bytes);
  }

  std::unique_ptr<sdk::Executable> prepare(const nnrun_program& program,
                                           std::span<sdk::Memory* const> bindings) override {
    return make_executable(program, bindings);
  }
};

class Backend final : public sdk::Backend {
  uint32_t count_devices() override { return 1; }

  void describe(uint32_t /*index*/, nnrun_device_info& info) override {
    info.kind = NNRUN_DEVICE_CPU;
    info.types = sdk::all_types;
    info.memory_bytes = sdk::host_memory_bytes();
    sdk::set_text(info.name, "one host thread");
    sdk::set_text(info.driver, "scalar loops");
  }

  std::unique_ptr<sdk::Device> open(uint32_t /*index*/,
                                    const nnrun_device_options& /*options*/) override {
    return std::make_unique<Device>();
  }
};

}  // namespace
}  // namespace nnrun::reference

const nnrun_plugin* nnrun_plugin_entry() {
  static nnrun::reference::Backend backend;
  return nnrun::sdk::export_plugin("reference", backend);
}
