#include "nn/conv_stack.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nnrun {
namespace {

/// Of one example in one layer. Programs count elements with i32.
constexpr int64_t most_values = 1 << 26;
constexpr size_t most_layers = 256;

void require(bool holds, const Layer& layer, std::string_view complaint) {
  if (!holds) throw NetworkError(layer.name, fmt::format("{}: {}", layer.name, complaint));
}

/// Only a stored model can fail these.
void check_wiring(std::span<const Input> inputs, std::span<const Layer> layers, size_t depth) {
  const auto is_in_front = [&](const Link& link) {
    return link.source == inputs[0].name ||
           std::ranges::count(layers.first(depth), link.source, &Layer::name) > 0;
  };
  require(inputs.size() == 1 && depth < layers.size(), layers[0],
          "it needs one input and a reader");
  for (size_t index = 0; index < layers.size(); ++index) {
    const Layer& layer = layers[index];
    const auto reads_in_turn = [&](const Link& link) {
      return index == 0 ? link.source == inputs[0].name : link == Link{layers[index - 1].name};
    };
    const bool is_wired = std::ranges::count_if(layer.from, is_in_front) == (index <= depth) &&
                          (index > depth || std::ranges::any_of(layer.from, reads_in_turn));
    require(is_wired && layer.conv.has_value() == (index < depth), layer,
            "convolutions come first, each after the one that it reads");
    if (!layer.conv) continue;
    require(layer.from.size() == 1 && layer.has_bias && !layer.cell->is_recurrent &&
                !layer.first_output,
            layer, "a convolution has one source, a bias, no cell and no targets");
  }
}

/// What the first convolution reads.
Dims input_dims(const Input& input, const Layer& first, ConvAxis axis) {
  const std::vector<int64_t>& delays = first.from[0].delays;
  if (axis == ConvAxis::image) {
    require(input.image && input.image->size() == input.width && first.from[0] == Link{input.name},
            first, "its input is no image");
    return *input.image;
  }
  require(delays.back() - delays.front() + 1 == std::ssize(delays), first,
          "it slides along the taps, so model.delays can have no gap");
  return {{1, std::ssize(delays)}, input.width};
}

/// The positions that are left of `Layer::reads` after the convolution and its pooling.
Size2d grid_of(const Layer& layer) {
  const Convolution& conv = *layer.conv;
  const Size2d given = layer.reads.grid, span = conv.window.span();
  const Size2d padded{given.height + span.height - 1, given.width + span.width - 1};
  require(std::max(layer.reads.channels, layer.size) <= most_values / padded.area(), layer,
          fmt::format("it would hold more than {} values for each example", most_values));
  const Size2d results = conv.results_for(given);
  require(
      results.area() > 0, layer,
      fmt::format("its kernel spans {} positions, and its input has only {}; use a smaller one, "
                  "or padding = \"same\"",
                  conv.text_of(span), conv.text_of(given)));
  const Size2d pooled = Window{conv.pool, conv.pool}.places_in(results);
  require(pooled.area() > 0, layer,
          fmt::format("it pools {} positions, and has only {}", conv.text_of(conv.pool),
                      conv.text_of(results)));
  return pooled;
}

StepGrid steps_after(const Layer& layer, StepGrid before) {
  const StepGrid after = before.after(*layer.conv);
  const int64_t reach = (layer.conv->window.span().width - 1) * before.period;
  require(
      std::max({reach, after.period, after.first, after.lookahead}) <= Convolution::longest_reach,
      layer, fmt::format("it reaches over more than {} steps", Convolution::longest_reach));
  require(std::max(reach, after.period) * std::max(layer.reads.channels, layer.size) <= most_values,
          layer, fmt::format("it would have to remember more than {} values", most_values));
  return after;
}

}  // namespace

ConvStack stack_convolutions(std::span<const Input> inputs, std::span<Layer> layers) {
  ConvStack stack;
  stack.depth = std::ranges::count_if(layers, [](const Layer& it) { return it.conv.has_value(); });
  if (stack.depth == 0) return stack;
  require(stack.depth <= most_layers, layers[0],
          fmt::format("a network has at most {} convolutions", most_layers));
  check_wiring(inputs, layers, stack.depth);
  const Layer& first = layers[0];
  stack.axis = first.conv->is_2d                       ? ConvAxis::image
               : first.from[0] == Link{inputs[0].name} ? ConvAxis::steps
                                                       : ConvAxis::taps;
  Dims dims = input_dims(inputs[0], first, stack.axis);
  for (Layer& layer : layers.first(stack.depth)) {
    const std::string fault = layer.conv->fault();
    require(fault.empty(), layer, fault);
    require(layer.conv->is_2d == first.conv->is_2d, layer,
            "its kernel must have as many axes as the first layer's");
    layer.reads = dims;
    if (stack.is_along_steps()) {
      stack.steps = steps_after(layer, stack.steps);
    } else {
      layer.grid = grid_of(layer);
    }
    dims = {layer.grid, layer.size};
  }
  return stack;
}

}  // namespace nnrun
