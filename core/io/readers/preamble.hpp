#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace nnrun {

/// How many lines of `text` stand above the one that has the most of the `wanted` names, which are
/// folded, with no number among its cells and numbers below it. It asks nothing of those lines.
std::optional<std::size_t> preamble_lines(std::string_view text,
                                          const std::set<std::string>& wanted);

}  // namespace nnrun
