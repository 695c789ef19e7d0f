#include "config/network_choice.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/named.hpp"
#include "config/forecast/network.hpp"
#include "config/system_keys.hpp"
#include "nn/module.hpp"
#include "nn/state_space.hpp"
#include "nn/wiring.hpp"

namespace nnrun {
namespace {

std::vector<int64_t> default_hidden(size_t rows, const Cell& cell) {
  if (rows < 500) return {16};
  if (cell.is_recurrent) return {32};
  if (rows < 5000) return {32, 32};
  return {64, 64};
}

Layer layer_of(int64_t size, const Setting<std::string>& cell, Setting<std::string>& activation) {
  Layer layer{size, nullptr, &named_by(cell, all_cells())};
  if (layer.cell->takes_activation) {
    layer.activation = &named_by(activation, all_activations());
  } else {
    activation.rule_out(fmt::format("the cell \"{}\" has its own", layer.cell->name));
  }
  return layer;
}

/// Whether the network sees nothing but its own past outputs.
bool lacks_inputs(const Dataset* data) { return data != nullptr && data->schema.inputs.empty(); }

/// Before the data is read, `data` is null and the widths are left open.
std::vector<Input> inputs_of(const Job& job, const Dataset* data) {
  if (lacks_inputs(data)) return {};
  if (job.is_forecast() && data != nullptr) return forecast_inputs(data->schema);
  if (!job.is_custom()) {
    if (data == nullptr) return {{chain_input}};
    return {{chain_input, 0, static_cast<int64_t>(data->schema.input_width()), data->schema.image}};
  }
  std::vector<Input> inputs;
  for (size_t index = 0; index < job.inputs.size(); ++index) {
    const ColumnRange range = data != nullptr ? data->input_ranges[index] : ColumnRange{};
    inputs.push_back({job.inputs[index].name, static_cast<int64_t>(range.first),
                      static_cast<int64_t>(range.width)});
  }
  return inputs;
}

std::vector<Layer> conv_layers_of(ModelSettings& model) {
  std::vector<Layer> layers;
  for (const ConvSettings& keys : *model.conv) {
    layers.push_back({.size = keys.size,
                      .activation = &named_by(model.activation, all_activations()),
                      .conv = keys.conv});
  }
  return layers;
}

/// None for "none".
std::optional<Embedding> embedding_by_keys(Job& job) {
  struct Named {
    std::string_view name;
    std::optional<Embedding::Basis> basis;
  };
  ModelSettings& model = job.model;
  std::vector<Named> kinds{{"none"}};
  for (const std::string_view name : Embedding::basis_names)
    kinds.push_back({name, static_cast<Embedding::Basis>(kinds.size() - 1)});
  const auto basis =
      model.embedding.is_set() ? named_by<Named>(model.embedding, kinds).basis : std::nullopt;
  if (basis != Embedding::Basis::periodic)
    model.frequency.rule_out("only model.embedding = \"periodic\" uses it");
  const bool has_basis = basis && basis != Embedding::Basis::none;
  for (SettingBase* key : {&model.embedding_size, &model.embedding_terms}) {
    if (!has_basis) key->rule_out("only a periodic or piecewise model.embedding uses it");
  }
  if (!basis) {
    model.category_size.rule_out("there is no model.embedding");
    model.drop_embedding.rule_out("there is no model.embedding");
    return std::nullopt;
  }
  if (job.is_custom() || job.is_sequential() || !model.conv->empty())
    model.embedding.refuse("it is for dense layers on a table, without taps, state or [layers]");
  return Embedding{*basis, has_basis ? *model.embedding_size : 0,
                   has_basis ? *model.embedding_terms : 0, *model.category_size};
}

Layer embedding_layer(Embedding embedding, const Schema& schema) {
  auto append = [first = int64_t{0}](std::vector<Slice>& slices, size_t count, bool joins) mutable {
    if (!joins || slices.empty() || slices.back().first + slices.back().count != first)
      slices.push_back({first});
    slices.back().count += static_cast<int64_t>(count);
    first += static_cast<int64_t>(count);
  };
  for (const InputColumn& column : schema.inputs) {
    std::vector<Slice>& own = column.is_ranked() ? embedding.categories
                              : column.is_text() ? embedding.flags
                                                 : embedding.numbers;
    append(own, column.is_text() ? column.width() : 1, !column.is_ranked());
    if (column.has_flag) append(embedding.flags, 1, true);
  }
  return {
      .size = embedding.width(), .activation = &all_activations().front(), .embedding = embedding};
}

/// A module, and the key that asks for it.
struct ModuleKey {
  std::string_view name;
  const Module* module;
  const SettingBase* key;
};

std::vector<ModuleKey> modules_of(const ModelSettings& model) {
  std::vector<ModuleKey> norms{{"none"}}, asked;
  for (const Module& it : all_modules()) {
    if (!it.name.ends_with(" norm")) continue;
    norms.push_back({it.name.substr(0, it.name.rfind(' ')), &it, &model.norm});
  }
  if (model.norm.is_set()) {
    const ModuleKey& norm = named_by<ModuleKey>(model.norm, norms);
    if (norm.module != nullptr) asked.push_back(norm);
  }
  if (*model.residual)
    asked.push_back({{}, find_named(all_modules(), "residual"), &model.residual});
  return asked;
}

/// Refuses a module that fits no layer.
Network network_with_modules(const Job& job, const Dataset& data, std::vector<Layer> layers) {
  const std::vector<ModuleKey> asked = modules_of(job.model);
  for (Layer& layer : layers) {
    if (layer.embedding) continue;
    for (const ModuleKey& it : asked) layer.modules.push_back(it.module);
  }
  Network network(inputs_of(job, &data), std::move(layers),
                  {*job.model.readout, *job.model.warmup});
  for (const ModuleKey& it : asked) {
    const auto has_it = [&](const Layer& layer) {
      return std::ranges::count(layer.modules, it.module) > 0;
    };
    if (std::ranges::any_of(network.layers(), has_it)) continue;
    it.key->refuse(fmt::format("it needs {}", it.module->needs));
  }
  return network;
}

std::vector<Layer> state_space_of(ModelSettings& model, const Dataset* data) {
  std::vector<Layer> hidden;
  for (const int64_t size : *model.hidden)
    hidden.push_back(layer_of(size, model.cell, model.activation));
  const auto outputs = data != nullptr ? static_cast<int64_t>(data->schema.output_width()) : 0;
  return state_space_layers({*model.states, outputs, *model.time_scale, *model.delays},
                            std::move(hidden));
}

std::vector<Layer> layers_of(Job& job, const Dataset* data) {
  std::vector<Layer> layers;
  const std::optional<Embedding> embedding = embedding_by_keys(job);
  if (job.is_state_space()) return state_space_of(job.model, data);
  if (!job.is_custom()) {
    ModelSettings& model = job.model;
    layers = conv_layers_of(model);
    // A cell with its own activation leaves the key to the convolutions.
    Setting<std::string> shared = model.activation;
    shared.where.clear();
    Layer hidden = layer_of(0, model.cell, layers.empty() ? model.activation : shared);
    if (embedding && data != nullptr) layers.push_back(embedding_layer(*embedding, data->schema));
    for (const int64_t size : *model.hidden) {
      hidden.size = size;
      layers.push_back(hidden);
    }
    layers.push_back({data != nullptr ? static_cast<int64_t>(data->schema.output_width()) : 0,
                      &named_by(model.output_activation, all_activations())});
    layers = chain(std::move(layers), *model.delays, *model.feedback);
    if (job.is_forecast() && data != nullptr)
      return forecast_layers(std::move(layers), job, data->schema);
    if (lacks_inputs(data)) {
      if (!model.conv->empty()) model.conv.refuse("there is no input to slide along");
      model.delays.rule_out("there is no input; model.feedback lists the series' own delays");
      layers.front().from.erase(layers.front().from.begin());
    }
    return layers;
  }
  for (size_t index = 0; index < job.layers.size(); ++index) {
    LayerSettings& keys = job.layers[index];
    Layer& layer = layers.emplace_back(layer_of(*keys.size, keys.cell, keys.activation));
    layer.name = keys.name;
    layer.has_bias = *keys.bias;
    for (const Connection& from : *keys.from) layer.from.push_back({from.source, *from.delays});
    if (keys.targets->empty()) continue;
    layer.first_output =
        data != nullptr ? static_cast<int64_t>(data->output_ranges[index].first) : 0;
  }
  return layers;
}

[[noreturn]] void refuse(const Job& job, const NetworkError& error) {
  if (const auto* layer = find_named(std::span(job.layers), error.part)) {
    layer->from.refuse(error.what());
  }
  if (const auto* input = find_named(std::span(job.inputs), error.part)) {
    input->columns.refuse(error.what());
  }
  for (size_t index = 0; const ConvSettings& keys : *job.model.conv) {
    if (error.part == conv_name(index++)) keys.place.refuse(error.what());
  }
  job.model.hidden.refuse(error.what());
}

/// At the key that closes the loop.
[[noreturn]] void refuse_feedback(const Job& job, std::string_view why) {
  const std::string cause =
      fmt::format("feedback starts from a measured number at each step, but {}", why);
  for (const LayerSettings& layer : job.layers) {
    for (const Connection& from : *layer.from) {
      const auto* source = find_named(std::span(job.layers), from.source);
      if (source == nullptr || source->targets->empty() || from.delays->back() == 0) continue;
      layer.from.refuse(
          fmt::format("{} reads the output {} with a delay: {}", layer.name, source->name, cause));
    }
  }
  if (job.is_state_space()) job.model.kind.refuse(cause);
  job.model.feedback.refuse(cause);
}

std::optional<TargetRange> target_range(const Layer& layer) {
  if (layer.activation == nullptr) return TargetRange{-1, 1};
  if (!layer.activation->lowest) return std::nullopt;
  return TargetRange{*layer.activation->lowest, 1};
}

void settle_timing(Job& job, int64_t feedback) {
  if (feedback == 0) {
    job.train.feedback_mode.rule_out("the network has no feedback");
    job.train.open_epochs.rule_out("the network has no feedback");
  } else if (*job.model.readout != Readout::step) {
    refuse_feedback(job, "model.readout gives one prediction for a sequence");
  }
  if (!job.has_state()) job.model.warmup.rule_out("the network has no state to set");
  if (*job.model.readout == Readout::last) {
    job.model.warmup.rule_out("with readout = \"last\", all other steps only set the state");
  }
  const int64_t least = std::max(feedback, job.convolved_steps().first);
  job.model.warmup.choose(job.identifies_system() ? std::max(least, *job.model.warmup) : least);
}

void check_output_layers(const Job& job, const Dataset& data) {
  const bool has_classes = data.schema.task == Task::classification;
  for (size_t index = 0; index < job.layers.size(); ++index) {
    const LayerSettings& layer = job.layers[index];
    if (layer.targets->empty()) continue;
    if (const size_t width = data.output_ranges[index].width;
        std::cmp_not_equal(*layer.size, width)) {
      layer.size.refuse(
          fmt::format("the layer {} has the size {}, but needs {}: one unit for each {}",
                      layer.name, *layer.size, width, has_classes ? "class" : "of its targets"));
    }
    const Activation* activation = find_named(all_activations(), *layer.activation);
    if (has_classes && activation != &all_activations().front()) {
      layer.activation.refuse("the outputs for classes always go through softmax");
    }
  }
}

void settle_hidden(ModelSettings& model, const Dataset& data) {
  const Cell& cell = named_by(model.cell, all_cells());
  if (*model.kind == ModelKind::chain) model.hidden.choose(default_hidden(data.train.rows, cell));
  if (model.hidden->empty()) {
    if (model.conv->empty()) model.activation.rule_out("the network has no hidden layer");
    model.cell.rule_out("the network has no hidden layer");
  }
  if (data.schema.task == Task::classification) {
    model.output_activation.rule_out("the outputs for classes always go through softmax");
  }
}

}  // namespace

TargetRanges settle_wiring(Job& job) {
  modules_of(job.model);
  const std::vector<Layer> layers = layers_of(job, nullptr);
  try {
    in_order_of_use(inputs_of(job, nullptr), layers);
  } catch (const NetworkError& error) {
    refuse(job, error);
  }
  settle_timing(job, longest_feedback(layers));
  if (!job.is_custom()) return {target_range(layers.back())};
  TargetRanges ranges;
  for (const Layer& layer : layers) {
    ranges.push_back(layer.first_output ? target_range(layer) : std::nullopt);
  }
  return ranges;
}

Network settle_network(Job& job, const Dataset& data) {
  if (job.is_state_space()) settle_state_space(job, data);
  job.is_custom() ? check_output_layers(job, data) : settle_hidden(job.model, data);
  std::vector<Layer> layers = layers_of(job, &data);
  if (std::ranges::all_of(
          layers, [](const Layer& it) { return it.first_output || it.embedding || it.window; })) {
    job.model.dropout.rule_out("the network has no hidden layer");
    job.model.drop_embedding.rule_out("the network has no hidden layer");
  }
  if (longest_feedback(layers) > 0 && data.schema.task == Task::classification) {
    refuse_feedback(job, "the targets are classes");
  }
  settle_spans(job, longest_feedback(layers) > 0);
  try {
    return network_with_modules(job, data, std::move(layers));
  } catch (const NetworkError& error) {
    refuse(job, error);
  }
}

}  // namespace nnrun
