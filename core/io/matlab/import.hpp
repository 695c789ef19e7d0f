#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/facts.hpp"
#include "train/model.hpp"

namespace nnrun {

struct ImportedModel {
  Model model;
  std::vector<Fact> facts;
};

/// The one MATLAB `network` in a .mat file, or with "FILE:NAME" the one of that name.
ImportedModel import_network(const std::string& source);

/// Writes that model, and describes it.
std::vector<Fact> import_to_file(const std::string& source, const std::filesystem::path& file);

}  // namespace nnrun
