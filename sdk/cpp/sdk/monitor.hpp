#pragma once

#include "nnrun/monitor.h"
#include "sdk/backend.hpp"

namespace nnrun::sdk {

/// The extension of nnrun/monitor.h. A backend offers it by deriving from this too.
class Monitor {
 public:
  virtual ~Monitor() = default;
  /// The index is below the count.
  virtual void check_device(uint32_t index) = 0;
  virtual nnrun_free_memory free_memory(Device& device) = 0;
  virtual void poll(Device& /*device*/) {}
};

}  // namespace nnrun::sdk
