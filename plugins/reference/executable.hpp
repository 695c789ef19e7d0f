#pragma once

#include <functional>

#include "reference/kernels.hpp"
#include "sdk/backend.hpp"

namespace nnrun::reference {

using Kernel = std::function<void(const nnrun_instruction& task, Buffers buffers)>;

/// Walks `program` over sdk::HostMemory, with `kernel` for each task.
std::unique_ptr<sdk::Executable> make_executable(const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings,
                                                 Kernel kernel = execute);

}  // namespace nnrun::reference
