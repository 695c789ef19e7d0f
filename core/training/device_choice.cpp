#include "training/device_choice.hpp"

#include <cfenv>

#include "backend/discovery.hpp"

namespace nnrun {

void settle_backend(BackendSettings& backend) {
  if (*backend.name == "auto") backend.name.value = "cpu";
  if (backend.devices->size() > 1) backend.devices.refuse("a run can use only one device");
}

Device open_device(const BackendSettings& backend) {
  Device device(load_plugin(*backend.name), static_cast<uint32_t>(backend.devices->front()),
                static_cast<uint32_t>(*backend.threads));
  // Merely loading a library that was built with fast math makes this thread flush subnormals.
  std::fesetenv(FE_DFL_ENV);
  return device;
}

}  // namespace nnrun
