#include "nn/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/named.hpp"

namespace nnrun {
namespace {

void check_sources(std::span<const Input> inputs, std::span<const Layer> layers) {
  std::string known;
  for (const Input& input : inputs) known += input.name + ", ";
  for (const Layer& layer : layers) known += layer.name + ", ";
  known.resize(known.size() - 2);
  for (const Layer& layer : layers) {
    for (const auto& [source, delays] : layer.from) {
      if (find_named(inputs, source) != nullptr) continue;
      if (find_named(layers, source) == nullptr) {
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
  std::set<std::string> used;
  for (size_t before = 1; before != used.size();) {
    before = used.size();
    for (const Layer& layer : layers) {
      if (!layer.first_output && !used.contains(layer.name)) continue;
      used.insert(layer.name);
      for (const Link& link : layer.from) used.insert(link.source);
    }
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
    const Layer* source = find_named(waiting, link.source);
    if (source != nullptr && link.delays.front() == 0) return source;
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

}  // namespace

std::string layer_name(size_t layer) { return "layer" + std::to_string(layer + 1); }

std::string conv_name(size_t layer) { return "conv" + std::to_string(layer + 1); }

std::vector<Layer> chain(std::vector<Layer> layers, std::vector<int64_t> delays,
                         std::vector<int64_t> feedback) {
  size_t convs = 0;
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    layers[layer].name = layers[layer].conv ? conv_name(convs++) : layer_name(layer - convs);
    if (layer > 0) layers[layer].from = {{layers[layer - 1].name}};
  }
  layers.front().from = {{chain_input, std::move(delays)}};
  if (!feedback.empty()) layers[convs].from.push_back({layers.back().name, std::move(feedback)});
  layers.back().first_output = 0;
  return layers;
}

std::vector<Layer> in_order_of_use(std::span<const Input> inputs, std::vector<Layer> layers) {
  std::ranges::sort(layers, {}, &Layer::name);
  for (Layer& layer : layers) {
    std::ranges::sort(layer.from, {}, [&](const Link& link) {
      return std::pair(find_named(inputs, link.source) == nullptr, link.source);
    });
  }
  check_sources(inputs, layers);
  std::vector<Layer> ordered;
  while (!layers.empty()) {
    const auto ready = std::ranges::find_if(
        layers, [&](const Layer& layer) { return awaited(layer, layers) == nullptr; });
    if (ready == layers.end()) refuse_cycle(layers);
    ordered.push_back(std::move(*ready));
    layers.erase(ready);
  }
  check_all_used(inputs, ordered);
  return ordered;
}

int64_t longest_feedback(std::span<const Layer> layers) {
  int64_t longest = 0;
  for (const Layer& layer : layers) {
    for (const Link& link : layer.from) {
      const Layer* source = find_named(layers, link.source);
      if (source != nullptr && source->first_output)
        longest = std::max(longest, link.delays.back());
    }
  }
  return longest;
}

}  // namespace nnrun
