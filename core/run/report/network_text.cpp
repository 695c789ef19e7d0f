#include "run/report/network_text.hpp"

#include <fmt/format.h>

#include "nn/network.hpp"

#include "nn/module.hpp"

namespace nnrun {

std::string kind_text(const Layer& layer) {
  if (layer.window)
    return fmt::format("{} norm",
                       layer.window->kind == WindowNorm::Kind::none
                           ? "no"
                           : WindowNorm::names.at(static_cast<size_t>(layer.window->kind)));
  if (layer.time_scale > 0) return "integrator";
  if (layer.activation == nullptr) return std::string(layer.cell->name);
  return fmt::format("{}{}", layer.activation->name, layer.cell->is_recurrent ? " rnn" : "");
}

std::string shape_text(const Layer& layer) {
  if (layer.grid == Size2d{}) return std::to_string(layer.size);
  return fmt::format("{}x{}", layer.conv->text_of(layer.grid), layer.size);
}

std::vector<std::string> module_texts(const Layer& layer) {
  std::vector<std::string> texts;
  for (const Module* module : layer.modules) {
    if (module->describe == nullptr) {
      texts.emplace_back(module->name);
    } else {
      std::ranges::move(module->describe(layer), std::back_inserter(texts));
    }
  }
  return texts;
}

const char* axis_text(ConvAxis axis) {
  if (axis == ConvAxis::image) return "over the image";
  return axis == ConvAxis::taps ? "along the taps" : "along the steps";
}

std::string delays_text(const Link& link) {
  std::string text;
  for (const auto [oldest, count] : runs_of(link, false)) {
    const std::string from = count == 1 ? "" : fmt::format("{}:", oldest - count + 1);
    text = fmt::format("{}{}{}{}", from, oldest, text.empty() ? "" : ", ", text);
  }
  return text;
}

}  // namespace nnrun
