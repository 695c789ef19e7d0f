#pragma once

#include "opencl/hardware.hpp"
#include "sdk/backend.hpp"

namespace nnrun::opencl {

/// Throws sdk::Failure, with the reason, for a device that can run nothing.
void require_usable(const Hardware& hardware);

std::unique_ptr<sdk::Device> open_device(const Hardware& hardware, const char* cache_folder);
/// Of a device that `open_device` gave.
const Hardware& hardware_of(const sdk::Device& device);

}  // namespace nnrun::opencl
