#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "data/schema.hpp"
#include "nn/network.hpp"

namespace nnrun {

/// One or more networks of one shape on the same columns. Its answer is their `MemberMean`.
struct Ensemble {
  Type type;
  Schema schema;
  Network network;
  std::vector<std::vector<double>> members;  ///< Each is the network's flat array
};

/// All that a prediction needs, and nothing of how it was trained.
struct Model {
  /// One for all targets, or one for each target of a regression, in their order. Those read the
  /// same columns and agree in their timing and feedback, but may differ in all else.
  std::vector<Ensemble> ensembles;

  std::vector<TargetColumn> targets() const;
  /// Whether some ensemble has it.
  bool has_type(Type type) const;
};

/// With its weights rounded to f32. Throws InputError if one is too large.
Ensemble downcast(Ensemble ensemble);

/// The bytes of model.safetensors.
std::string encode_model(const Model& model);
/// Throws an InputError that starts with `name` unless the bytes are a whole, consistent model.
Model decode_model(std::string_view bytes, std::string_view name);
/// From a model file, or from the run folder that holds one.
Model load_model(const std::filesystem::path& path);

}  // namespace nnrun
