#include "nn/convolution.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace nnrun {

Size2d Convolution::zeros_before() const {
  const auto [height, width] = window.span();
  if (padding == PaddingRule::valid) return {0, 0};
  return {(height - 1) / 2, padding == PaddingRule::causal ? width - 1 : (width - 1) / 2};
}

Size2d Convolution::zeros_after() const {
  const auto [height, width] = window.span();
  return padding == PaddingRule::same ? Size2d{height / 2, width / 2} : Size2d{0, 0};
}

Size2d Convolution::results_for(Size2d input) const {
  const Size2d before = zeros_before(), after = zeros_after();
  return window.places_in(
      {before.height + input.height + after.height, before.width + input.width + after.width});
}

std::string Convolution::fault() const {
  for (const Size2d size : {window.kernel, window.stride, window.dilation, pool}) {
    const auto [least, most] = std::minmax(size.height, size.width);
    if (least < 1 || most > longest_reach || (!is_2d && size.height > 1)) {
      return "a size of its kernel, stride, dilation or pool is out of range";
    }
  }
  for (const auto& [name, size] : {std::pair("kernel", window.kernel), {"pool", pool}}) {
    if (size.area() <= most_taps) continue;
    return fmt::format("the {} has {} taps, and {} is the most", name, size.area(), most_taps);
  }
  if (std::max(window.span().height, window.span().width) > longest_reach) {
    return fmt::format("the dilated kernel spans more than {} positions", longest_reach);
  }
  if (is_2d && padding == PaddingRule::causal) {
    return R"(an image has no past, so its padding is "same" or "valid")";
  }
  return "";
}

std::string Convolution::text_of(Size2d size) const {
  return is_2d ? fmt::format("{}x{}", size.height, size.width) : std::to_string(size.width);
}

StepGrid StepGrid::after(const Convolution& conv) const {
  const auto bounded = [](int64_t size) { return std::min(size, Convolution::longest_reach + 1); };
  const int64_t ahead = conv.zeros_after().width,
                strided = bounded(period * conv.window.stride.width);
  const int64_t unpadded = conv.window.span().width - 1 - conv.zeros_before().width - ahead;
  return {bounded(strided * conv.pool.width),
          bounded(first + unpadded * period + (conv.pool.width - 1) * strided),
          bounded(lookahead + ahead * period)};
}

}  // namespace nnrun
