#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "store/history.hpp"
#include "store/safetensors.hpp"

namespace nnrun {

/// A run between two epochs.
struct Checkpoint {
  /// What the rest of the run depends on, by name: settings, the data's hashes and versions.
  std::map<std::string, std::string> premises;
  History history;
  /// The arrays on the device that outlast an epoch.
  std::map<std::string, StoredTensor> arrays;
};

void save_checkpoint(const std::filesystem::path& path, Checkpoint checkpoint);
/// Throws InputError for a file that is cut short or damaged.
Checkpoint load_checkpoint(const std::filesystem::path& path);

}  // namespace nnrun
