#pragma once

#include <vector>

#include "sdk/tree.hpp"

namespace nnrun::cpu {

/// Parses a program with its member loops as sequential ones, and lists them in `member_loops`.
/// A last few members that would leave most threads idle get a loop of their own, which is none.
sdk::Tree parse_with_members(const nnrun_program& program, int threads,
                             std::vector<sdk::Node>& member_loops);

}  // namespace nnrun::cpu
