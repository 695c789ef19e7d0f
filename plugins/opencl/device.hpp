#pragma once

#include "opencl/hardware.hpp"
#include "sdk/backend.hpp"

namespace nnrun::opencl {

std::unique_ptr<sdk::Device> open_device(const Hardware& hardware, const char* cache_folder);

}  // namespace nnrun::opencl
