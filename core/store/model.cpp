#include "store/model.hpp"

#include <algorithm>

#include "store/files.hpp"
#include "store/network_json.hpp"
#include "store/run_folder.hpp"
#include "store/safetensors.hpp"
#include "store/stored_json.hpp"

namespace nnrun {
namespace {

constexpr std::string_view model_kind = "model";

std::vector<int64_t> shape_of(const Parameter& parameter) {
  if (parameter.is_bias()) return {parameter.columns};
  return {parameter.rows, parameter.columns};
}

Model read_model(TensorFile& file, std::string_view name) {
  Schema schema = schema_from_json(parse_stored_json(file.metadata["schema"]), name);
  Network network = network_from_json(parse_stored_json(file.metadata["network"]), schema);
  if (file.tensors.size() != network.parameters().size()) {
    throw std::runtime_error("its tensors aren't those of its network");
  }
  const Type type = file.tensors.begin()->second.type;
  std::vector<double> weights;
  for (const Parameter& parameter : network.parameters()) {
    const StoredTensor& tensor = file.tensors[parameter.name];
    if (tensor.type != type || tensor.shape != shape_of(parameter)) {
      throw std::runtime_error(parameter.name + " is missing, or of the wrong shape or type");
    }
    weights.resize(parameter.offset);
    weights.insert(weights.end(), tensor.values.begin(), tensor.values.end());
  }
  weights.resize(network.flat_size());
  return {type, std::move(schema), std::move(network), std::move(weights)};
}

}  // namespace

std::string encode_model(const Model& model) {
  TensorFile file;
  file.metadata["network"] = network_to_json(model.network).dump();
  file.metadata["schema"] = schema_to_json(model.schema).dump();
  for (const Parameter& parameter : model.network.parameters()) {
    const auto first = model.weights.begin() + parameter.offset;
    file.tensors[parameter.name] = {
        model.type, shape_of(parameter), {first, first + parameter.count()}};
  }
  return encode_safetensors(file, model_kind);
}

Model decode_model(std::string_view bytes, std::string_view name) {
  TensorFile file = decode_safetensors(bytes, model_kind, name);
  return reading_stored(model_kind, name, [&] { return read_model(file, name); });
}

Model load_model(const std::filesystem::path& path) {
  std::error_code absent;
  const auto file = is_directory(path, absent) ? path / run_file::model : path;
  return decode_model(read_stored_file(file), file.string());
}

}  // namespace nnrun
