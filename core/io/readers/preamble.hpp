#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace nnrun {

/// How many of the `wanted` names, which are folded, stand among `cells`.
std::size_t count_wanted(std::span<const std::string_view> cells,
                         const std::set<std::string>& wanted);

/// How many lines of `text` stand above the one that has the most of those names, with no number
/// among its cells and numbers below it. It asks nothing of those lines. 0 if none has `fewest`.
std::size_t preamble_lines(std::string_view text, const std::set<std::string>& wanted,
                           std::size_t fewest);

}  // namespace nnrun
