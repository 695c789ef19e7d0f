#include "store/model.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "store/files.hpp"
#include "store/network_json.hpp"
#include "store/run_folder.hpp"
#include "store/safetensors.hpp"
#include "store/stored_json.hpp"

namespace nnrun {
namespace {

constexpr std::string_view model_kind = "model";

/// What the names of a committee's tensors and metadata start with, where there are several.
std::string committee_prefix(size_t index) { return fmt::format("target{}.", index + 1); }

std::vector<int64_t> shape_of(const Parameter& parameter, int64_t members) {
  std::vector<int64_t> shape;
  if (members > 1) shape.push_back(members);
  if (!parameter.is_bias()) shape.push_back(parameter.rows);
  shape.push_back(parameter.columns);
  return shape;
}

void add_committee(TensorFile& file, const std::string& prefix, const Committee& committee) {
  const int64_t members = std::ssize(committee.members);
  file.metadata[prefix + "network"] = network_to_json(committee.network).dump();
  file.metadata[prefix + "schema"] = schema_to_json(committee.schema).dump();
  if (members > 1) file.metadata[prefix + "members"] = std::to_string(members);
  for (const Parameter& parameter : committee.network.parameters()) {
    StoredTensor tensor{committee.type, shape_of(parameter, members)};
    for (const std::vector<double>& weights : committee.members) {
      const auto first = weights.begin() + parameter.offset;
      tensor.values.insert(tensor.values.end(), first, first + parameter.count());
    }
    file.tensors[prefix + parameter.name] = std::move(tensor);
  }
}

/// Removes its tensors from the file.
Committee take_committee(TensorFile& file, const std::string& prefix, std::string_view name) {
  const auto entry = [&](const char* key) {
    return parse_stored_json(file.metadata[prefix + key]);
  };
  const Schema schema = schema_from_json(entry("schema"), name);
  const Network network = network_from_json(entry("network"), schema);
  const int64_t members =
      file.metadata.contains(prefix + "members") ? whole_number(entry("members")) : 1;
  if (members == 0) throw std::runtime_error("it has no members");
  const Type type = file.tensors[prefix + network.parameters().front().name].type;
  for (const Parameter& parameter : network.parameters()) {
    const StoredTensor& tensor = file.tensors[prefix + parameter.name];
    if (tensor.type != type || tensor.shape != shape_of(parameter, members)) {
      throw std::runtime_error(prefix + parameter.name +
                               " is missing, or of the wrong shape or type");
    }
  }
  std::vector all_weights(members, std::vector<double>(network.flat_size()));
  for (const Parameter& parameter : network.parameters()) {
    const auto tensor = file.tensors.extract(prefix + parameter.name);
    for (auto first = tensor.mapped().values.begin(); std::vector<double> & weights : all_weights) {
      first = std::ranges::copy_n(first, parameter.count(), &weights[parameter.offset]).in;
    }
  }
  return {type, schema, network, std::move(all_weights)};
}

/// All that decides which rows of a file get an answer, and in what order they are read.
auto view_of_rows(const Committee& committee) {
  Schema schema = committee.schema;
  schema.targets.clear();
  for (InputColumn& input : schema.inputs) input = {input.name};
  return std::tuple(schema, committee.network.timing().readout, committee.network.timing().warmup,
                    committee.network.has_feedback());
}

void require_one_for_each_target(const std::vector<Committee>& committees) {
  std::set<std::string> targets;
  for (const Committee& committee : committees) {
    const Schema& schema = committee.schema;
    if (schema.task != Task::regression || schema.targets.size() != 1 ||
        !targets.insert(schema.targets.front().name).second ||
        view_of_rows(committee) != view_of_rows(committees.front())) {
      throw std::runtime_error("its targets' networks don't belong together");
    }
  }
}

Model read_model(TensorFile& file, std::string_view name) {
  std::vector<Committee> committees;
  while (file.metadata.contains(committee_prefix(committees.size()) + "network")) {
    committees.push_back(take_committee(file, committee_prefix(committees.size()), name));
  }
  require_one_for_each_target(committees);
  if (committees.empty()) committees.push_back(take_committee(file, "", name));
  if (!file.tensors.empty()) throw std::runtime_error("its tensors aren't those of its network");
  return {std::move(committees)};
}

}  // namespace

std::vector<TargetColumn> Model::targets() const {
  std::vector<TargetColumn> all;
  for (const Committee& committee : committees) {
    all.insert(all.end(), committee.schema.targets.begin(), committee.schema.targets.end());
  }
  return all;
}

bool Model::has_type(Type type) const {
  return std::ranges::count(committees, type, &Committee::type) > 0;
}

Committee narrowed(Committee committee) {
  committee.type = Type::f32;
  for (std::vector<double>& weights : committee.members) {
    for (double& weight : weights) {
      if (std::abs(weight) > FLT_MAX) {
        throw InputError("--precision=f32: the model has a weight of {}, which is too large",
                         weight);
      }
      weight = static_cast<float>(weight);
    }
  }
  return committee;
}

std::string encode_model(const Model& model) {
  TensorFile file;
  for (size_t index = 0; const Committee& committee : model.committees) {
    add_committee(file, model.committees.size() > 1 ? committee_prefix(index++) : "", committee);
  }
  // The oldest format that holds it, so that a run of format 1 keeps its fingerprint.
  const auto is_old = [](const Committee& it) { return it.schema.fits_format1(); };
  if (std::ranges::all_of(model.committees, is_old)) file.metadata["format_version"] = "1";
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
