#pragma once

#include "cpu/kernels/kernels.hpp"
#include "cpu/runtime/thread_pool.hpp"
#include "sdk/backend.hpp"

namespace nnrun::cpu {

/// Prepares `program` over sdk::HostMemory. The pool must outlive the result.
std::unique_ptr<sdk::Executable> make_executable(const nnrun_program& program,
                                                 std::span<sdk::Memory* const> bindings,
                                                 const Target& target, ThreadPool& pool);

}  // namespace nnrun::cpu
