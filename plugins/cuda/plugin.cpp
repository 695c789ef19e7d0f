#include "cuda/device.hpp"
#include "cuda/transfers.hpp"

namespace nnrun::cuda {
namespace {

class Backend final : public sdk::Backend, public Transfers {
  uint32_t count_devices() override {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "listing devices");
    return count;
  }

  void describe(uint32_t index, nnrun_device_info& info) override { describe_device(index, info); }

  std::unique_ptr<sdk::Device> open(uint32_t index, const nnrun_device_options& options) override {
    return std::make_unique<Device>(index, options.cache_folder);
  }
};

}  // namespace
}  // namespace nnrun::cuda

const nnrun_plugin* nnrun_plugin_entry() {
  static nnrun::cuda::Backend backend;
  return nnrun::sdk::export_plugin("cuda", backend);
}
