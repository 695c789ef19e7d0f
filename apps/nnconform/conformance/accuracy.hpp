#pragma once

#include "conformance/suite.hpp"

namespace nnrun::conformance {

/// Cases whose details show one function at one argument, in each real type, beside the true value.
/// Throws InputError for an unknown function or an argument that is no number.
std::vector<Case> evaluation_cases(const std::string& function, const std::string& argument);

}  // namespace nnrun::conformance
