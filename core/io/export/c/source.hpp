#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/export/samples.hpp"

namespace nnrun::exporting {

/// How both files start.
inline constexpr std::string_view c_banner = "// A neural network, written by `nnrun export`.";

struct CFiles {
  std::string header, source;
};

/// STEM.h and STEM.c. Their self-test expects `predictions`, the `last_predictions` to `samples`.
CFiles c_files(const Model& model, const Interface& interface, const std::string& stem,
               const Samples& samples, const std::vector<std::vector<double>>& predictions);

}  // namespace nnrun::exporting
