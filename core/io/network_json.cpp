#include "io/network_json.hpp"

#include <algorithm>
#include <set>

#include "base/named.hpp"
#include "io/stored_json.hpp"
#include "nn/module.hpp"
#include "nn/wiring.hpp"

namespace nnrun {
namespace {

using nlohmann::json;

constexpr std::array<std::string_view, 3> readout_names{"step", "last", "mean"};
constexpr int64_t longest_delay = 1 << 20;

void require(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

template <typename Entry>
const Entry* known(std::span<const Entry> table, const json& name, const char* kind) {
  const Entry* entry = find_named(table, name.get<std::string>());
  if (entry != nullptr) return entry;
  throw std::runtime_error(fmt::format("this nnrun has no {} {}", kind, name.dump()));
}

int64_t size_from(const json& number) {
  const int64_t size = whole_number(number);
  require(size <= Network::max_weights, "a size is too large");
  return size;
}

json conv_to_json(const Convolution& conv) {
  const auto sizes = [&](Size2d it) {
    return conv.is_2d ? std::vector{it.height, it.width} : std::vector<int64_t>{it.width};
  };
  return {{"kernel", sizes(conv.window.kernel)},
          {"stride", sizes(conv.window.stride)},
          {"dilation", sizes(conv.window.dilation)},
          {"pool", sizes(conv.pool)},
          {"padding", name_of(conv.padding)}};
}

/// The network checks the sizes.
Convolution conv_from_json(const json& stored) {
  const bool is_2d = stored.at("kernel").size() == 2;
  const auto sizes = [&](const char* key) {
    const json& list = stored.at(key);
    require(list.is_array() && list.size() == (is_2d ? 2U : 1U),
            "a convolution's sizes don't match its axes");
    return Size2d{is_2d ? whole_number(list.front()) : 1, whole_number(list.back())};
  };
  const auto* name = std::ranges::find(padding_names, stored.at("padding").get<std::string>());
  require(name != padding_names.end(), "a convolution's padding is unknown");
  return {is_2d,
          {sizes("kernel"), sizes("stride"), sizes("dilation")},
          static_cast<PaddingRule>(name - padding_names.begin()),
          sizes("pool")};
}

json embedding_to_json(const Embedding& it) {
  const auto pairs = [](std::span<const Slice> slices) {
    json list = json::array();
    for (const auto [first, count] : slices) list.push_back({first, count});
    return list;
  };
  return {{"basis", Embedding::basis_names.at(static_cast<size_t>(it.basis))},
          {"size", it.size},
          {"terms", it.terms},
          {"category_size", it.category_size},
          {"numbers", pairs(it.numbers)},
          {"flags", pairs(it.flags)},
          {"categories", pairs(it.categories)}};
}

/// The network checks the sizes.
Embedding embedding_from_json(const json& stored) {
  const auto slices = [&](const char* key) {
    std::vector<Slice> all;
    for (const json& pair : stored.at(key))
      all.push_back({size_from(pair.at(0)), size_from(pair.at(1))});
    return all;
  };
  const auto& names = Embedding::basis_names;
  const auto* name = std::ranges::find(names, stored.at("basis").get<std::string>());
  require(name != names.end(), "an embedding's basis is unknown");
  return {static_cast<Embedding::Basis>(name - names.begin()),
          size_from(stored.at("size")),
          size_from(stored.at("terms")),
          size_from(stored.at("category_size")),
          slices("numbers"),
          slices("flags"),
          slices("categories")};
}

WindowNorm window_from_json(const json& stored) {
  const auto* name = std::ranges::find(WindowNorm::names, stored.at("norm").get<std::string>());
  require(name != WindowNorm::names.end(), "a window's norm is unknown");
  return {static_cast<WindowNorm::Kind>(name - WindowNorm::names.begin()),
          size_from(stored.at("series")), stored.at("zero").get<double>()};
}

json layer_to_json(const Layer& layer, const Layer& plain) {
  json entry{{"size", layer.size}};
  if (layer.activation != nullptr) entry["activation"] = layer.activation->name;
  if (layer.cell->is_recurrent) entry["cell"] = layer.cell->name;
  if (!layer.has_bias) entry["bias"] = false;
  if (layer.conv) entry["conv"] = conv_to_json(*layer.conv);
  if (layer.embedding) entry["embedding"] = embedding_to_json(*layer.embedding);
  for (const Module* module : layer.modules) entry["modules"].push_back(module->name);
  if (layer.time_scale > 0) entry["time_scale"] = layer.time_scale;
  if (layer.feeds_back_error) entry["feeds_back_error"] = true;
  if (layer.is_branch_output) entry["branch_output"] = true;
  if (const auto& it = layer.window) {
    entry["window"] = {{"norm", WindowNorm::names.at(static_cast<size_t>(it->kind))},
                       {"series", it->series},
                       {"zero", it->zero}};
  }
  if (layer.restores_window) entry["restores_window"] = true;
  if (layer.name != plain.name) entry["name"] = layer.name;
  if (layer.from != plain.from) {
    for (const Link& link : layer.from) entry["from"][link.source] = link.delays;
  }
  if (layer.first_output != plain.first_output) {
    entry["first_output"] = layer.first_output ? json(*layer.first_output) : json();
  }
  return entry;
}

std::vector<Link> links_from(const json& from) {
  std::vector<Link> links;
  for (const auto& [source, delays] : from.get<std::map<std::string, json>>()) {
    const auto is_delay = [](const json& it) {
      return it.is_number_integer() && std::abs(it.get<double>()) <= longest_delay;
    };
    require(delays.is_array() && !delays.empty() && std::ranges::all_of(delays, is_delay) &&
                std::ranges::adjacent_find(delays, std::greater_equal()) == delays.end(),
            "a layer's delays are no ascending list");
    links.push_back({source, delays.get<std::vector<int64_t>>()});
  }
  require(!links.empty(), "a layer has no source");
  return links;
}

/// `layer` comes as a chain has it.
void read_layer(const json& entry, Layer& layer) {
  layer.size = size_from(entry.at("size"));
  require(layer.size > 0, "a layer is empty");
  if (entry.contains("cell")) layer.cell = known(all_cells(), entry["cell"], "cell");
  if (layer.cell->takes_activation) {
    layer.activation = known(all_activations(), entry.at("activation"), "activation");
  }
  layer.has_bias = entry.value("bias", true);
  if (entry.contains("conv")) layer.conv = conv_from_json(entry["conv"]);
  if (entry.contains("embedding")) layer.embedding = embedding_from_json(entry["embedding"]);
  for (const json& name : entry.value("modules", json::array())) {
    layer.modules.push_back(known(all_modules(), name, "module"));
  }
  if (entry.contains("time_scale")) layer.time_scale = size_from(entry["time_scale"]);
  layer.feeds_back_error = entry.value("feeds_back_error", false);
  layer.is_branch_output = entry.value("branch_output", false);
  if (entry.contains("window")) layer.window = window_from_json(entry["window"]);
  layer.restores_window = entry.value("restores_window", false);
  layer.name = entry.value("name", layer.name);
  if (entry.contains("from")) layer.from = links_from(entry["from"]);
  if (entry.contains("first_output")) {
    const json& first = entry["first_output"];
    layer.first_output = first.is_null() ? std::nullopt : std::optional(size_from(first));
  }
}

std::vector<Input> read_inputs(const json& stored, const Schema& schema) {
  if (!stored.contains("inputs")) {
    return {{chain_input, 0, static_cast<int64_t>(schema.input_width()), schema.image}};
  }
  std::vector<Input> inputs;
  for (const json& entry : stored["inputs"]) {
    inputs.push_back({entry.at("name").get<std::string>(), size_from(entry.at("first")),
                      size_from(entry.at("width"))});
  }
  return inputs;
}

Timing read_timing(const json& stored) {
  const auto* name = std::ranges::find(readout_names, stored.value("readout", "step"));
  require(name != readout_names.end(), "its readout is unknown");
  return {static_cast<Readout>(name - readout_names.begin()),
          stored.contains("warmup") ? size_from(stored["warmup"]) : 0};
}

bool fits(const Network& network, const Schema& schema) {
  std::vector<const Layer*> outputs = network.outputs();
  std::ranges::sort(outputs, {}, &Layer::first_output);
  for (int64_t next = 0; const Layer* layer : outputs) {
    if (layer->first_output != next) return false;
    next += layer->size;
  }
  const bool one_prediction = network.timing().readout != Readout::step;
  const bool has_classes = schema.task == Task::classification;
  return std::cmp_equal(network.input_width(), schema.input_width()) &&
         std::cmp_equal(network.output_width(), schema.output_width()) &&
         schema.sequences.has_value() == (network.takes_sequences() || network.has_taps()) &&
         one_prediction == (schema.sequences && schema.sequences->one_prediction) &&
         !(has_classes && outputs.size() > 1) &&
         !(network.has_feedback() && (has_classes || one_prediction));
}

}  // namespace

json network_to_json(const Network& network) {
  const std::vector<Layer>& layers = network.layers();
  const std::vector<Layer> plain = chain(std::vector<Layer>(layers.size()));
  json stored;
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    stored["layers"].push_back(layer_to_json(layers[layer], plain[layer]));
  }
  if (network.inputs().size() != 1 || network.inputs().front().name != chain_input) {
    stored["inputs"] = json::array();
    for (const Input& it : network.inputs()) {
      stored["inputs"].push_back({{"name", it.name}, {"first", it.first}, {"width", it.width}});
    }
  }
  const auto [readout, warmup] = network.timing();
  if (readout != Readout::step) stored["readout"] = readout_names.at(static_cast<size_t>(readout));
  if (warmup > 0) stored["warmup"] = warmup;
  return stored;
}

Network network_from_json(const json& stored, const Schema& schema) {
  const json& entries = stored.at("layers");
  require(entries.is_array() && !entries.empty(), "its network has no layers");
  std::vector<Input> inputs = read_inputs(stored, schema);
  std::vector<Layer> layers = chain(std::vector<Layer>(entries.size()));
  std::set<std::string> names;
  for (const Input& input : inputs) {
    require(input.width > 0, "an input is empty");
    names.insert(input.name);
  }
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    read_layer(entries[layer], layers[layer]);
    names.insert(layers[layer].name);
  }
  require(names.size() == inputs.size() + layers.size(), "two parts of its network share a name");
  Network network(std::move(inputs), std::move(layers), read_timing(stored));
  require(fits(network, schema), "its network doesn't fit its columns");
  return network;
}

}  // namespace nnrun
