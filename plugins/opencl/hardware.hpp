#pragma once

#include <string>
#include <vector>

#include "gpu/target.hpp"
#include "nnrun/abi.h"
#include "opencl/check.hpp"

namespace nnrun::opencl {

/// A device, as its driver describes it.
struct Hardware {
  cl_device_id id = nullptr;
  nnrun_device_info info{};
  gpu::Target target;
  uint64_t largest_allocation = 0;
  /// Why it can run nothing at all; empty if it can.
  std::string unusable;
};

/// The devices of all platforms, GPUs first. Throws sdk::Failure if there is none.
const std::vector<Hardware>& all_hardware();

}  // namespace nnrun::opencl
