#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace nnrun {

/// Runs `work` in a copy of this process and returns the bytes that it returns, or nothing if it
/// crashed or used up `cpu_seconds`. An Error that it throws is thrown here. Nothing that `work`
/// leaves behind needs freeing.
std::optional<std::string> run_in_child(const std::function<std::string_view()>& work,
                                        std::size_t cpu_seconds);

}  // namespace nnrun
