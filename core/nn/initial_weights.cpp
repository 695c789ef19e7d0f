#include "nn/initial_weights.hpp"

#include <algorithm>
#include <cmath>

#include "base/in_pieces.hpp"
#include "nn/random_key.hpp"

namespace nnrun {
namespace {

/// A loop through several layers starts this much weaker, so that it doesn't start unstable.
constexpr double loop_share = 0.1;
constexpr size_t draws_worth_a_thread = 1 << 16;

double inputs_of(const Network& network, size_t layer) {
  int64_t rows = 0;
  for (const Parameter& parameter : network.parameters_of(layer)) {
    if (!parameter.is_bias()) rows += parameter.rows;
  }
  return static_cast<double>(rows);
}

double usual_bound(const Network& network, const Parameter& parameter, double inputs) {
  const Layer& layer = network.layers()[parameter.layer];
  const auto size = static_cast<double>(layer.size);
  if (layer.cell->is_recurrent) return 1 / std::sqrt(size);
  // Without biases, every unit of a layer with few inputs would bend at the same place.
  if (parameter.is_bias()) return layer.first_output ? 0 : 1 / std::sqrt(inputs);
  const double taps = layer.conv ? static_cast<double>(layer.conv->window.kernel.area()) : 1;
  const bool by_he = layer.activation->start == Activation::Start::he;
  const double bound = std::sqrt(6 / (by_he ? inputs : inputs + size * taps));
  const Link& link = layer.from[parameter.link];
  const bool reads_the_past = network.find_layer(link.source) != nullptr && link.delays.back() > 0;
  return reads_the_past ? loop_share * bound : bound;
}

double lecun_bound(const Network& network, const Parameter& parameter, double inputs) {
  const Layer& layer = network.layers()[parameter.layer];
  if (layer.first_output) return 0;
  if (layer.cell->is_recurrent) return usual_bound(network, parameter, inputs);
  return std::sqrt(3 / (parameter.is_bias() ? 1 : inputs));
}

/// Keeps the direction of each unit's weights, and sets their length and its bias.
void spread_units(const Network& network, size_t layer, std::vector<double>& weights) {
  const int64_t units = network.layers()[layer].size;
  const auto for_each_weight = [&](const auto& visit) {
    for (const Parameter& parameter : network.parameters_of(layer)) {
      for (int64_t index = 0; index < parameter.count(); ++index) {
        visit(parameter, index % units, weights[parameter.offset + index]);
      }
    }
  };
  const auto size = static_cast<double>(units);
  const double length = 0.7 * nnrun_exp_f64(nnrun_log_f64(size) / inputs_of(network, layer));
  std::vector<double> squares(units);
  for_each_weight([&](const Parameter& parameter, int64_t unit, double weight) {
    if (!parameter.is_bias()) squares[unit] += weight * weight;
  });
  std::vector<double> first_signs(units);
  for_each_weight([&](const Parameter& parameter, int64_t unit, double& weight) {
    if (parameter.is_bias()) return;
    if (first_signs[unit] == 0) first_signs[unit] = weight < 0 ? -1 : 1;
    weight *= length / std::sqrt(squares[unit]);
  });
  for_each_weight([&](const Parameter& parameter, int64_t unit, double& weight) {
    const double place = units == 1 ? 0 : 2 * static_cast<double>(unit) / (size - 1) - 1;
    if (parameter.is_bias()) weight = length * place * first_signs[unit];
  });
}

/// Moves and stretches a layer that was made for inputs within [-1, 1]. Beyond that, all its units
/// would be flat, and rows there would look alike for ever.
void fit_to_spans(const Network& network, size_t layer, std::span<const InputSpan> spans,
                  std::vector<double>& weights) {
  const std::span<const Parameter> own = network.parameters_of(layer);
  const int64_t biases = std::ranges::find_if(own, &Parameter::is_bias)->offset;
  for (const Parameter& parameter : own) {
    if (parameter.is_bias()) continue;
    const Input* input = network.find_input(network.layers()[layer].from[parameter.link].source);
    for (int64_t index = 0; input != nullptr && index < parameter.count(); ++index) {
      const auto [low, high] = spans[input->first + index / parameter.columns % input->width];
      double& weight = weights[parameter.offset + index];
      if (high > low) weight /= high / 2 - low / 2;
      weights[biases + index % parameter.columns] -= weight * (low / 2 + high / 2);
    }
  }
}

std::vector<double> drawn_within(decltype(usual_bound)& bound_of, const Network& network,
                                 uint64_t seed) {
  std::vector<double> weights(network.flat_size());
  std::vector<double> inputs;
  while (inputs.size() < network.layers().size())
    inputs.push_back(inputs_of(network, inputs.size()));
  for (size_t tensor = 0; const Parameter& parameter : network.parameters()) {
    const int32_t key = random_key(seed, RandomUse::initial_weights, 0, tensor++);
    if (parameter.start) {
      std::fill_n(&weights[parameter.offset], parameter.count(), *parameter.start);
      continue;
    }
    const double bound =
        parameter.bound ? *parameter.bound : bound_of(network, parameter, inputs[parameter.layer]);
    if (bound == 0) continue;
    in_pieces(parameter.count(), draws_worth_a_thread, [&](size_t first, size_t count) {
      for (size_t index = first; index < first + count; ++index) {
        const int32_t draw = nnrun_random(key, static_cast<int32_t>(index), 0);
        weights[parameter.offset + index] = (draw + 0.5) * 0x1p-31 * bound;
      }
    });
  }
  return weights;
}

}  // namespace

std::vector<double> initial_weights(const Network& network, uint64_t seed) {
  return drawn_within(usual_bound, network, seed);
}

std::vector<double> lecun_weights(const Network& network, uint64_t seed) {
  return drawn_within(lecun_bound, network, seed);
}

std::vector<double> nguyen_widrow_weights(const Network& network, uint64_t seed,
                                          std::span<const InputSpan> spans) {
  std::vector<double> weights = initial_weights(network, seed);
  for (size_t layer = 0; layer < network.layers().size(); ++layer) {
    if (!suits_nguyen_widrow(network.layers()[layer])) continue;
    spread_units(network, layer, weights);
    fit_to_spans(network, layer, spans, weights);
  }
  return weights;
}

bool suits_nguyen_widrow(const Layer& layer) {
  return !layer.cell->is_recurrent && !layer.first_output && layer.has_bias &&
         layer.modules.empty() && layer.activation->name == "tanh";
}

}  // namespace nnrun
