#include "opencl/device.hpp"
#include "sdk/monitor.hpp"

namespace nnrun::opencl {
namespace {

class Backend final : public sdk::Backend, public sdk::Monitor {
  uint32_t count_devices() override { return static_cast<uint32_t>(all_hardware().size()); }

  void describe(uint32_t index, nnrun_device_info& info) override {
    const uint32_t size = info.size;
    info = all_hardware()[index].info;
    info.size = size;
  }

  std::unique_ptr<sdk::Device> open(uint32_t index, const nnrun_device_options& options) override {
    return open_device(all_hardware()[index], options.cache_folder);
  }

  void check_device(uint32_t index) override { require_usable(all_hardware()[index]); }

  /// OpenCL doesn't tell what other programs hold.
  nnrun_free_memory free_memory(sdk::Device& device) override {
    return {UINT64_MAX, hardware_of(device).largest_allocation};
  }
};

}  // namespace
}  // namespace nnrun::opencl

const nnrun_plugin* nnrun_plugin_entry() {
  static nnrun::opencl::Backend backend;
  return nnrun::sdk::export_plugin("opencl", backend);
}
