#pragma once

#include <chrono>
#include <functional>

#include "run/check/trial.hpp"

namespace nnrun::conformance {

/// The smallest valid trial found, by the deadline, that still `fails`.
Trial shrink(Trial trial, const std::function<bool(const Trial&)>& fails,
             std::chrono::steady_clock::time_point deadline);

}  // namespace nnrun::conformance
