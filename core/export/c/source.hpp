#pragma once

#include <string>
#include <vector>

#include "export/samples.hpp"

namespace nnrun::exporting {

struct CFiles {
  std::string header, source;
};

/// STEM.h and STEM.c. Their self-test expects `answers`, the `last_answers` to `samples`.
CFiles c_files(const Model& model, const Interface& interface, const std::string& stem,
               const Samples& samples, const std::vector<std::vector<double>>& answers);

}  // namespace nnrun::exporting
