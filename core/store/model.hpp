#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "data/schema.hpp"
#include "network/network.hpp"

namespace nnrun {

/// All that a prediction needs, and nothing of how it was trained.
struct Model {
  Type type;
  Schema schema;
  Network network;
  std::vector<double> weights;  ///< The network's flat array
};

/// The bytes of model.safetensors.
std::string encode_model(const Model& model);
/// Throws an InputError that starts with `name` unless the bytes are a whole, consistent model.
Model decode_model(std::string_view bytes, std::string_view name);
/// From a model file, or from the run folder that holds one.
Model load_model(const std::filesystem::path& path);

}  // namespace nnrun
