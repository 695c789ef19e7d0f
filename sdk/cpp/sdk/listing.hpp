#pragma once

#include <string>

#include "sdk/plan.hpp"

// Trees and plans as text, for people and for tests. Buffer 7 is b7, and the loops around a node
// are i0, i1...
namespace nnrun::sdk {

/// A line for each node.
std::string listing(const Tree& tree);
/// A line for each loop, wave, group and node.
std::string listing(const Plan& plan);

}  // namespace nnrun::sdk
