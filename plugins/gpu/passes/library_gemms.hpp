#pragma once

#include <optional>

#include "gpu/runtime/module.hpp"
#include "gpu/target.hpp"
#include "sdk/plan.hpp"

// With fast math, large products go to a vendor's library.
namespace nnrun::gpu {

/// The GEMM that a group consists of, if the target's library can take it and is the faster.
std::optional<LibraryGemm> as_library_gemm(const sdk::Group& group, const Target& target);

}  // namespace nnrun::gpu
