#include "run/report/network_text.hpp"

#include <fmt/format.h>

#include "nn/network.hpp"

namespace nnrun {

std::string kind_text(const Layer& layer) {
  if (layer.activation == nullptr) return std::string(layer.cell->name);
  return fmt::format("{}{}", layer.activation->name, layer.cell->is_recurrent ? " rnn" : "");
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
