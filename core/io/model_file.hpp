#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "train/model.hpp"

namespace nnrun {

inline constexpr std::string_view model_file_name = "model.safetensors";

/// The bytes of that file.
std::string encode_model(const Model& model);
/// Throws an InputError that starts with `name` unless the bytes are a whole, consistent model.
Model decode_model(std::string_view bytes, std::string_view name);
/// The path itself, or for a run folder its model's.
std::filesystem::path model_file_in(const std::filesystem::path& path);
/// From a model file, or from the run folder that holds one.
Model load_model(const std::filesystem::path& path);

}  // namespace nnrun
