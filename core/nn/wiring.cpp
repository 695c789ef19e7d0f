#include "nn/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace nnrun {
namespace {

/// The index of each part, by its name.
using Places = std::map<std::string, size_t>;

Places places_of(const auto& parts) {
  Places places;
  for (size_t place = 0; const auto& part : parts) places.emplace(part.name, place++);
  return places;
}

void check_sources(std::span<const Input> inputs, std::span<const Layer> layers) {
  const Places of_inputs = places_of(inputs), of_layers = places_of(layers);
  std::string known;
  for (const Input& input : inputs) known += input.name + ", ";
  for (const Layer& layer : layers) known += layer.name + ", ";
  known.resize(known.size() - 2);
  for (const Layer& layer : layers) {
    for (const auto& [source, delays] : layer.from) {
      if (of_inputs.contains(source)) continue;
      if (!of_layers.contains(source)) {
        throw NetworkError(layer.name,
                           fmt::format("{} reads \"{}\", which is no input or layer; there are {}",
                                       layer.name, source, known));
      }
      if (delays.front() < 0) {
        throw NetworkError(layer.name,
                           fmt::format("{} reads the layer {} at delay {}, but only an input can "
                                       "be read ahead",
                                       layer.name, source, delays.front()));
      }
    }
  }
}

void check_all_used(std::span<const Input> inputs, std::span<const Layer> layers) {
  const Places places = places_of(layers);
  std::set<std::string> used;
  std::vector<std::string> reached;
  for (const Layer& layer : layers) {
    if (layer.first_output) reached.push_back(layer.name);
  }
  while (!reached.empty()) {
    const auto [name, is_new] = used.insert(reached.back());
    reached.pop_back();
    if (!is_new || !places.contains(*name)) continue;
    for (const Link& link : layers[places.at(*name)].from) reached.push_back(link.source);
  }
  const auto require_used = [&](const char* kind, const std::string& name) {
    if (used.contains(name)) return;
    throw NetworkError(
        name, fmt::format("the {} {} is unused: no layer with targets depends on it", kind, name));
  };
  for (const Layer& layer : layers) require_used("layer", layer.name);
  for (const Input& input : inputs) require_used("input", input.name);
}

/// The first of `waiting` that the layer reads without a delay.
const Layer* awaited(const Layer& layer, std::span<const Layer> waiting) {
  for (const Link& link : layer.from) {
    const auto source = std::ranges::find(waiting, link.source, &Layer::name);
    if (source != waiting.end() && link.delays.front() == 0) return &*source;
  }
  return nullptr;
}

[[noreturn]] void refuse_cycle(std::span<const Layer> waiting) {
  const Layer* start = &waiting.front();
  for (size_t hop = 0; hop < waiting.size(); ++hop) start = awaited(*start, waiting);
  const Layer* next = awaited(*start, waiting);
  std::string cycle = fmt::format("{} reads {}", start->name, next->name);
  while (next != start) {
    next = awaited(*next, waiting);
    cycle += ", which reads " + next->name;
  }
  throw NetworkError(start->name, "a cycle needs a delay: at delay 0, " + cycle);
}

/// Each time the first layer whose sources at delay 0 have all been taken.
std::vector<Layer> sources_first(std::vector<Layer> layers) {
  const Places places = places_of(layers);
  std::vector<std::vector<size_t>> readers(layers.size());
  std::vector<size_t> awaits(layers.size());
  std::set<size_t> ready;
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    for (const auto& [source, delays] : layers[layer].from) {
      if (!places.contains(source) || delays.front() != 0) continue;
      readers[places.at(source)].push_back(layer);
      ++awaits[layer];
    }
    if (awaits[layer] == 0) ready.insert(layer);
  }
  std::vector<Layer> ordered, waiting;
  while (!ready.empty()) {
    const size_t layer = ready.extract(ready.begin()).value();
    ordered.push_back(std::move(layers[layer]));
    for (const size_t reader : readers[layer]) {
      if (--awaits[reader] == 0) ready.insert(reader);
    }
  }
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    if (awaits[layer] > 0) waiting.push_back(std::move(layers[layer]));
  }
  if (!waiting.empty()) refuse_cycle(waiting);
  return ordered;
}

}  // namespace

std::string layer_name(size_t layer) { return "layer" + std::to_string(layer + 1); }

std::string conv_name(size_t layer) { return "conv" + std::to_string(layer + 1); }

std::vector<Layer> chain(std::vector<Layer> layers, std::vector<int64_t> delays,
                         std::vector<int64_t> feedback) {
  size_t convs = 0;
  const size_t embeddings = layers.front().embedding ? 1 : 0;
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    layers[layer].name = layer < embeddings   ? "embedding"
                         : layers[layer].conv ? conv_name(convs++)
                                              : layer_name(layer - convs - embeddings);
    if (layer > 0) layers[layer].from = {{layers[layer - 1].name}};
  }
  layers.front().from = {{chain_input, std::move(delays)}};
  if (!feedback.empty()) layers[convs].from.push_back({layers.back().name, std::move(feedback)});
  layers.back().first_output = 0;
  return layers;
}

std::vector<Layer> in_order_of_use(std::span<const Input> inputs, std::vector<Layer> layers) {
  std::ranges::sort(layers, {}, &Layer::name);
  const Places of_inputs = places_of(inputs);
  for (Layer& layer : layers) {
    std::ranges::sort(layer.from, {}, [&](const Link& link) {
      return std::pair(!of_inputs.contains(link.source), link.source);
    });
  }
  check_sources(inputs, layers);
  std::vector<Layer> ordered = sources_first(std::move(layers));
  check_all_used(inputs, ordered);
  return ordered;
}

int64_t longest_feedback(std::span<const Layer> layers) {
  std::set<std::string_view> outputs;
  for (const Layer& layer : layers) {
    if (layer.is_measured()) outputs.insert(layer.name);
  }
  int64_t longest = 0;
  for (const Layer& layer : layers) {
    for (const auto& [source, delays] : layer.from) {
      if (outputs.contains(source)) longest = std::max(longest, delays.back());
    }
  }
  return longest;
}

}  // namespace nnrun
