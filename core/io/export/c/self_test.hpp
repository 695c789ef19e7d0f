#pragma once

#include <string>
#include <vector>

#include "io/export/c/text.hpp"
#include "io/export/samples.hpp"

namespace nnrun::exporting {

/// The function that probes the compiler's arithmetic, and holds the network to `predictions`.
std::string self_test_code(const Model& model, const Interface& interface, const Samples& samples,
                           const std::vector<std::vector<double>>& predictions, Blanks blanks);

}  // namespace nnrun::exporting
