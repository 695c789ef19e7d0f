#include "io/matlab/import.hpp"

#include <fmt/ranges.h>

#include <deque>
#include <set>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/sha256.hpp"
#include "io/files.hpp"
#include "io/matlab/network_conversion.hpp"
#include "io/model_file.hpp"

namespace nnrun {
namespace {

/// The networks of a file, also those in structs and cells.
class NetworkFinder {
 public:
  NetworkFinder(const MatFile& file, std::string wanted) : file_(file), wanted_(std::move(wanted)) {
    const std::string variable = wanted_.substr(0, wanted_.find_first_of(".{"));
    const auto& all = file.outlines();
    const bool is_there = std::ranges::count(all, variable, &MatVariable::name) > 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const MatValue& outline = all[i].value;
      if (!outline.class_name.empty()) classes_.insert(outline.class_name);
      const bool has_parts =
          outline.kind == MatValue::Kind::structs || outline.kind == MatValue::Kind::cells;
      if (!has_parts || (is_there && all[i].name != variable)) continue;
      const std::size_t before = names_.size();
      look_in(held_.emplace_back(file.read(i)), all[i].name);
      if (names_.size() == before) held_.pop_back();
    }
  }

  std::pair<std::string, MatObject> chosen() const {
    const auto found =
        wanted_.empty() && names_.size() == 1 ? names_.begin() : std::ranges::find(names_, wanted_);
    if (found != names_.end()) return {*found, file_.object(*values_[found - names_.begin()])};
    if (names_.empty()) {
      const std::string others =
          classes_.empty() ? ""
                           : fmt::format(", but objects of class {}", fmt::join(classes_, ", "));
      throw InputError(
          "{} holds no `network`{}{}; only the shallow networks of fitnet, narxnet and the like "
          "can be imported",
          file_.name(), wanted_.empty() ? "" : " named " + wanted_, others);
    }
    constexpr std::size_t most_named = 20;
    throw InputError("{0} holds the networks {1}; name one as in {0}:{2}", file_.name(),
                     fmt::join(std::span(names_).first(std::min(names_.size(), most_named)), ", "),
                     names_[0]);
  }

 private:
  void look_in(const MatValue& value, const std::string& name) {
    if (value.kind == MatValue::Kind::cells) {
      for (std::size_t i = 0; const MatValue& cell : value.items)
        look_in(cell, fmt::format("{}{{{}}}", name, ++i));
    }
    if (value.kind != MatValue::Kind::structs) return;
    const MatObject object = file_.object(value);
    // struct(net) has the same fields.
    if (object.class_name == "network" || object["layerConnect"].count() > 0) {
      names_.push_back(name);
      values_.push_back(&value);
      return;
    }
    for (const auto& [field, item] : object.fields)
      look_in(*item, fmt::format("{}.{}", name, field));
  }

  const MatFile& file_;
  std::string wanted_;
  std::deque<MatValue> held_;
  std::vector<std::string> names_;
  std::vector<const MatValue*> values_;
  std::set<std::string> classes_;
};

std::string numbered(char letter, std::size_t count) {
  return count < 2 ? (count == 0 ? "none" : fmt::format("{}1", letter))
                   : fmt::format("{0}1 to {0}{1}", letter, count);
}

}  // namespace

ImportedModel import_network(const std::string& source) {
  const DefaultFloatEnvironment environment;
  std::error_code absent;
  const std::size_t colon =
      std::filesystem::exists(source, absent) ? source.npos : source.rfind(':');
  const MatFile file(source.substr(0, colon));
  const NetworkFinder finder(file, colon == source.npos ? "" : source.substr(colon + 1));
  std::pair<std::string, MatObject> found;
  try {
    found = finder.chosen();
  } catch (const InputError& error) {
    if (!file.is_hdf5()) throw;
    throw InputError(
        "{}. Objects in a file of version 7.3 can't be read; save the network with "
        "save(\"net.mat\", \"net\", \"-v7\")",
        error.what());
  }
  const std::string name = file.name() + ':' + found.first;
  std::vector<Fact> remarks;
  // What is written must load.
  const std::string bytes = encode_model({{convert_network(file, found.second, name, remarks)}});
  ImportedModel imported{decode_model(bytes, name)};
  const Ensemble& it = imported.model.ensembles.front();
  std::vector<std::string> layers;
  layers.reserve(it.network.layers().size());
  for (const Layer& layer : it.network.layers())
    layers.push_back(fmt::format("{} {}", layer.size, layer.activation->name));
  imported.facts = {
      {"network", fmt::format("{}, with layers of {}", found.first, fmt::join(layers, ", "))},
      {"inputs", numbered('x', it.schema.inputs.size())},
      {"outputs", numbered('y', it.schema.targets.size())},
      {"weights", std::to_string(it.network.parameter_count())}};
  imported.facts.insert(imported.facts.end(), remarks.begin(), remarks.end());
  imported.facts.push_back({"fingerprint", Sha256().add(bytes).finish()});
  return imported;
}

std::vector<Fact> import_to_file(const std::string& source, const std::filesystem::path& file) {
  if (file.extension() != ".safetensors")
    throw InputError("{}: a model file's name ends in .safetensors", file.string());
  if (std::error_code absent; file.has_parent_path() && !is_directory(file.parent_path(), absent))
    throw InputError("{}: no such folder", file.parent_path().string());
  ImportedModel imported = import_network(source);
  replace_file(file, encode_model(imported.model));
  imported.facts.push_back({"wrote", file.string()});
  return std::move(imported.facts);
}

}  // namespace nnrun
