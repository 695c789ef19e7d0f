#include "cuda/device.hpp"
#include "cuda/transfers.hpp"

namespace nnrun::cuda {
namespace {

class Backend final : public sdk::Backend, public sdk::Monitor, public Transfers {
  uint32_t count_devices() override {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "listing devices");
    return count;
  }

  void describe(uint32_t index, nnrun_device_info& info) override { describe_device(index, info); }

  std::unique_ptr<sdk::Device> open(uint32_t index, const nnrun_device_options& options) override {
    return std::make_unique<Device>(index, options.cache_folder);
  }

  void check_device(uint32_t index) override { nvrtc_for(index); }

  nnrun_free_memory free_memory(sdk::Device& device) override {
    return {static_cast<Device&>(device).free_bytes(), UINT64_MAX};
  }

  void poll(sdk::Device& device) override { static_cast<Device&>(device).poll(); }
};

}  // namespace
}  // namespace nnrun::cuda

const nnrun_plugin* nnrun_plugin_entry() {
  static nnrun::cuda::Backend backend;
  return nnrun::sdk::export_plugin("cuda", backend);
}
