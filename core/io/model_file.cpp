#include "io/model_file.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "io/calibration_json.hpp"
#include "io/files.hpp"
#include "io/network_json.hpp"
#include "io/safetensors.hpp"
#include "io/stored_json.hpp"
#include "nn/state_space.hpp"

namespace nnrun {
namespace {

constexpr std::string_view model_kind = "model";

/// What the names of an ensemble's tensors and metadata start with, where there are several.
std::string ensemble_prefix(size_t index) { return fmt::format("target{}.", index + 1); }

std::vector<int64_t> shape_of(const Parameter& parameter, int64_t members) {
  std::vector<int64_t> shape = parameter.shape;
  if (shape.empty() && !parameter.is_bias()) shape.push_back(parameter.rows);
  if (parameter.shape.empty()) shape.push_back(parameter.columns);
  if (members > 1) shape.insert(shape.begin(), members);
  return shape;
}

void add_ensemble(TensorFile& file, const std::string& prefix, const Ensemble& ensemble) {
  const int64_t members = std::ssize(ensemble.members);
  file.metadata[prefix + "network"] = network_to_json(ensemble.network).dump();
  file.metadata[prefix + "schema"] = schema_to_json(ensemble.schema).dump();
  if (members > 1) file.metadata[prefix + "members"] = std::to_string(members);
  if (members > 1 && !ensemble.shows_spread) file.metadata[prefix + "spread"] = "false";
  if (ensemble.takes_median) file.metadata[prefix + "combine"] = "median";
  if (!ensemble.calibrations.empty())
    file.metadata[prefix + "calibration"] = calibrations_to_json(ensemble.calibrations);
  for (const Parameter& parameter : ensemble.network.parameters()) {
    StoredTensor tensor{ensemble.type, shape_of(parameter, members)};
    for (const std::vector<double>& weights : ensemble.members) {
      const auto first = weights.begin() + parameter.offset;
      tensor.values.insert(tensor.values.end(), first, first + parameter.count());
    }
    file.tensors[prefix + parameter.name] = std::move(tensor);
  }
}

/// Removes its tensors from the file.
Ensemble take_ensemble(TensorFile& file, const std::string& prefix, std::string_view name) {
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
  Ensemble ensemble{type, schema, network, std::move(all_weights),
                    !file.metadata.contains(prefix + "spread")};
  ensemble.takes_median = file.metadata.contains(prefix + "combine");
  if (ensemble.takes_median && (file.metadata[prefix + "combine"] != "median" || members == 1 ||
                                schema.task == Task::classification))
    throw std::runtime_error("its members can't be combined as it says");
  if (const auto stored = file.metadata.find(prefix + "calibration"); stored != file.metadata.end())
    ensemble.calibrations = calibrations_from_json(stored->second, schema);
  return ensemble;
}

/// All that decides which rows of a file get a prediction, and in what order they are read.
auto view_of_rows(const Ensemble& ensemble) {
  Schema schema = ensemble.schema;
  schema.targets.clear();
  schema.labels.clear();
  for (InputColumn& input : schema.inputs) input = {input.name};
  return std::tuple(schema, ensemble.network.timing().readout, ensemble.network.timing().warmup,
                    ensemble.network.has_feedback());
}

void require_one_for_each_target(const std::vector<Ensemble>& ensembles) {
  std::set<std::string> targets;
  for (const Ensemble& ensemble : ensembles) {
    const Schema& schema = ensemble.schema;
    if (schema.targets.size() != 1 || !targets.insert(schema.targets.front().name).second ||
        view_of_rows(ensemble) != view_of_rows(ensembles.front())) {
      throw std::runtime_error("its targets' networks don't belong together");
    }
  }
}

Model read_model(TensorFile& file, std::string_view name) {
  std::vector<Ensemble> ensembles;
  while (file.metadata.contains(ensemble_prefix(ensembles.size()) + "network")) {
    ensembles.push_back(take_ensemble(file, ensemble_prefix(ensembles.size()), name));
  }
  require_one_for_each_target(ensembles);
  if (ensembles.empty()) ensembles.push_back(take_ensemble(file, "", name));
  if (!file.tensors.empty()) throw std::runtime_error("its tensors aren't those of its network");
  return {std::move(ensembles)};
}

}  // namespace

std::string encode_model(const Model& model) {
  TensorFile file;
  for (size_t index = 0; const Ensemble& ensemble : model.ensembles) {
    add_ensemble(file, model.ensembles.size() > 1 ? ensemble_prefix(index++) : "", ensemble);
  }
  // The oldest format that holds it, so that a run of format 1 keeps its fingerprint.
  const auto is_old = [](const Ensemble& it) { return it.schema.fits_format1(); };
  if (std::ranges::all_of(model.ensembles, is_old)) file.metadata["format_version"] = "1";
  // A reader of format 2 would pass over a residual connection, and predict without it.
  const auto is_new = [](const Ensemble& it) {
    return it.network.has_modules() || is_state_space(it.network) || it.schema.forecast ||
           it.network.has_branch_outputs() || it.takes_median ||
           static_cast<bool>(it.schema.resampling);
  };
  if (std::ranges::any_of(model.ensembles, is_new)) file.metadata["format_version"] = "3";
  return encode_safetensors(file, model_kind);
}

Model decode_model(std::string_view bytes, std::string_view name) {
  TensorFile file = decode_safetensors(bytes, model_kind, name);
  return reading_stored(model_kind, name, [&] { return read_model(file, name); });
}

std::filesystem::path model_file_in(const std::filesystem::path& path) {
  std::error_code absent;
  return is_directory(path, absent) ? path / model_file_name : path;
}

Model load_model(const std::filesystem::path& path) {
  const auto file = model_file_in(path);
  return decode_model(read_stored_file(file), file.string());
}

}  // namespace nnrun
