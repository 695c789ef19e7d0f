#pragma once

#include <functional>
#include <string_view>

#include "gpu/runtime/module.hpp"
#include "gpu/target.hpp"

namespace nnrun::gpu {

/// Called after each pass, with its name and with a way to print the plan as it then stands.
using PassObserver =
    std::function<void(std::string_view pass, const std::function<std::string()>& print)>;

/// Takes a program through all passes.
Module lower(const nnrun_program& program, const Target& target, const PassObserver& observer);

/// Likewise, and prints the plan after the passes that NNRUN_PRINT_PLAN names.
Module lower(const nnrun_program& program, const Target& target);

}  // namespace nnrun::gpu
