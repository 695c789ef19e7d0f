#include "config/start_model.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "config/keys.hpp"
#include "config/network_keys.hpp"
#include "config/search_keys.hpp"
#include "data/cells.hpp"
#include "data/unicode.hpp"

namespace nnrun {
namespace {

using Ensembles = std::vector<std::shared_ptr<const Ensemble>>;
using Names = std::vector<std::string>;

/// A default that no later one replaces.
template <typename Value>
void inherit(Setting<Value>& key, const std::type_identity_t<Value>& value) {
  key.choose(value);
  key.is_recorded |= !key.given();
}

/// The same for a key that can have no other value.
template <typename Value>
void insist(Setting<Value>& key, const std::type_identity_t<Value>& value) {
  if (key.given() && *key != value)
    key.refuse("the model of model.start_from has another value, which stays; remove the key");
  key.value = value;
  key.is_recorded |= !key.given();
}

/// Of the keys of [model], those that say nothing of its layers.
bool leaves_layers_open(std::string_view key) {
  constexpr std::array keys{"model.start_from",     "model.dropout", "model.bounds",
                            "model.drop_embedding", "model.delays",  "model.feedback",
                            "model.warmup",         "model.readout"};
  return !key.starts_with("model.") || std::ranges::count(keys, key) > 0;
}

Names names_of(const auto& parts) {
  Names names;
  for (const auto& part : parts) names.push_back(part.name);
  return names;
}

ColumnRefs refs_to(const Names& names) {
  ColumnRefs refs;
  for (const std::string& name : names) refs.push_back({name});
  return refs;
}

size_t place_among(const Names& names, const ColumnRef& column) {
  auto found = std::ranges::find(names, column.name);
  if (found == names.end()) found = std::ranges::find(names, folded(column.name), folded);
  return found - names.begin();
}

/// Columns with the model's names go to their places, and the others fill the rest in order.
void match_columns(Setting<ColumnRefs>& key, const Names& names) {
  inherit(key, refs_to(names));
  if (key->size() != names.size()) {
    key.refuse(
        fmt::format("the model of model.start_from has the {}; list as many, or remove the key",
                    listed_columns(names)));
  }
  std::vector<std::optional<ColumnRef>> places(names.size());
  ColumnRefs others;
  for (const ColumnRef& column : *key) {
    const size_t place = place_among(names, column);
    place < names.size() && !places[place] ? void(places[place] = column)
                                           : others.push_back(column);
  }
  for (size_t i = 0, other = 0; i < names.size(); ++i)
    key.value[i] = places[i] ? *places[i] : others[other++];
}

/// Each target has an ensemble of its own, so a job may take only some.
Ensembles match_ensembles(Job& job, const Ensembles& all) {
  Names names;
  for (const auto& ensemble : all) names.push_back(ensemble->schema.targets.front().name);
  insist(job.ensemble.per_target, true);
  Ensembles some;
  for (const ColumnRef& target : *job.data.targets) {
    if (const size_t place = place_among(names, target); place < all.size())
      some.push_back(all[place]);
  }
  if (!some.empty() && some.size() == job.data.targets->size()) return some;
  match_columns(job.data.targets, names);
  return all;
}

void take_columns(Job& job, const Schema& schema) {
  DataSettings& data = job.data;
  const Names inputs = names_of(schema.inputs);
  // A model from arrays or from MATLAB knows its columns only by their order.
  const bool is_nameless = !inputs.empty() && inputs.back() == fmt::format("x{}", inputs.size());
  const bool has_other_names =
      data.targets.given() && !data.targets->empty() && data.targets->front().name != "y1";
  if (!job.is_custom() && (data.inputs.is_set() || !is_nameless || !has_other_names))
    match_columns(data.inputs, inputs);

  ColumnRefs categorical;
  MissingCodes codes{{"", {}}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ColumnRef column = i < data.inputs->size() ? (*data.inputs)[i] : ColumnRef{inputs[i]};
    if (schema.inputs[i].is_text()) categorical.push_back(column);
    if (!schema.inputs[i].missing_codes.empty())
      codes[column.name] = schema.inputs[i].missing_codes;
  }
  if (!categorical.empty()) inherit(data.categorical, categorical);
  if (!schema.finds_codes) inherit(data.missing_codes, codes);
  if (!schema.missing_text.empty()) inherit(data.table.missing_text, schema.missing_text);
  if (schema.resampling) inherit(data.resample, schema.resampling);
  if (!schema.time_columns.empty()) inherit(data.time, refs_to(schema.time_columns));
  if (!schema.sequence_column.empty()) inherit(data.sequence, {schema.sequence_column});
  if (schema.date_order != DateOrder::automatic) inherit(data.table.date_order, schema.date_order);
  insist(data.task, schema.task);
  // A job that has described the model before may keep its key.
  if (!describes_layers(job)) data.scale.rule_out("the scaling comes from model.start_from");
}

void take_timing(Job& job, const Ensembles& ensembles) {
  std::set<int64_t> delays, feedback;
  for (const auto& ensemble : ensembles) {
    const Network& network = ensemble->network;
    for (const Layer& layer : network.layers()) {
      for (const auto& [source, own] : layer.from) {
        const Layer* from = network.find_layer(source);
        if (from == nullptr) delays.insert(own.begin(), own.end());
        if (from != nullptr && from->is_measured()) feedback.insert(own.begin(), own.end());
      }
    }
  }
  feedback.erase(0);
  ModelSettings& model = job.model;
  const Timing& timing = ensembles.front()->network.timing();
  insist(model.warmup, timing.warmup);
  insist(model.readout, timing.readout);
  if (job.is_custom()) return;
  if (!delays.empty()) insist(model.delays, Delays(delays.begin(), delays.end()));
  insist(model.feedback, Delays(feedback.begin(), feedback.end()));
}

void take_layers(Job& job, const Network& network) {
  std::vector<int64_t> hidden;
  for (const Layer& layer : network.layers()) {
    if (layer.has_gates() && !layer.first_output) hidden.push_back(layer.size);
  }
  if (!job.is_custom()) inherit(job.model.hidden, hidden);
  job.model.initial_weights.rule_out("the weights come from model.start_from");
  if (describes_layers(job)) return;
  for (const JobKey& key : keys_of(job)) key.setting->used &= leaves_layers_open(key.name);
}

}  // namespace

bool describes_layers(const Job& job) {
  Job copy = job;
  return job.is_custom() || std::ranges::any_of(keys_of(copy), [](const JobKey& key) {
           return key.setting->given() && !leaves_layers_open(key.name);
         });
}

Ensembles start_from_model(Job& job, const ModelReader& read) {
  if (!job.model.start_from.given()) return {};
  if (!read) job.model.start_from.refuse("no model can be read here");
  rule_out_search(job, "model.start_from settles the network");
  StoredModel stored = read(*job.model.start_from);
  if (job.is_forecast() || stored.model.ensembles.front().schema.forecast)
    job.model.start_from.refuse("a forecast starts from a linear fit; train it anew on all rows");
  job.start_file = std::move(stored.file);
  job.start_file.key = job.model.start_from.key;
  Ensembles ensembles;
  int64_t members = 1;
  for (Ensemble& ensemble : stored.model.ensembles) {
    members = std::max(members, std::ssize(ensemble.members));
    ensembles.push_back(std::make_shared<const Ensemble>(std::move(ensemble)));
  }
  const Schema& schema = ensembles.front()->schema;
  if (ensembles.size() > 1) {
    ensembles = match_ensembles(job, ensembles);
  } else if (*job.ensemble.per_target && schema.targets.size() > 1) {
    job.ensemble.per_target.refuse("the model of model.start_from has one network for all targets");
  } else if (!job.is_custom() && !(*job.ensemble.per_target && job.data.targets.is_set())) {
    match_columns(job.data.targets, names_of(schema.targets));
  }
  job.start = ensembles.front();
  job.data.has_start_model = true;
  inherit(job.ensemble.members, members);
  if (job.start->takes_median) inherit(job.ensemble.combine, Combine::median);
  take_columns(job, job.start->schema);
  take_timing(job, ensembles);
  take_layers(job, job.start->network);
  settle_network_keys(job);
  return ensembles;
}

Network with_frozen_layers(const Network& network, const Setting<Names>& freeze) {
  if (freeze->empty()) return network;
  std::vector<Layer> layers = network.layers();
  for (const std::string& name : *freeze) {
    bool is_found = false;
    for (Layer& layer : layers) {
      // A blend has each of its networks' layers under a prefix.
      const bool matches = network.find_layer(name) != nullptr ? layer.name == name
                                                               : layer.name.ends_with("_" + name);
      layer.is_frozen |= matches;
      is_found |= matches;
    }
    if (is_found) continue;
    freeze.refuse(fmt::format("there is no layer {}; the network has {}", in_quotes(name),
                              fmt::join(names_of(layers), ", ")));
  }
  if (std::ranges::all_of(layers, &Layer::is_frozen)) freeze.refuse("it leaves no layer to train");
  return {network.inputs(), std::move(layers), network.timing()};
}

}  // namespace nnrun
