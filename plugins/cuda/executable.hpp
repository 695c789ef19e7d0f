#pragma once

#include "cuda/device.hpp"

namespace nnrun::cuda {

std::unique_ptr<sdk::Executable> make_executable(Device& device, const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings);

}  // namespace nnrun::cuda
