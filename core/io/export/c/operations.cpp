#include "io/export/c/operations.hpp"

#include <fmt/format.h>

#include "graph/node_writer.hpp"

namespace nnrun::exporting {
namespace {

/// The first input element in the window of result `$i`.
std::string window_start(const Geometry& it) {
  const Size2d stride = it.window.stride;
  if (it.to.grid.height == 1) {
    return fmt::format("$x + $i / $channels * {}", stride.width * it.from.channels);
  }
  return fmt::format("$x + $i / {0} * {1} + $i % {0} / $channels * {2}", it.to.pitch(),
                     stride.height * it.from.pitch(), stride.width * it.from.channels);
}

/// The taps down and across, each with the elements from one to the next.
std::string window_taps(const Geometry& it) {
  const auto& [kernel, stride, dilation] = it.window;
  return fmt::format("{}, {}, {}, {}", kernel.height, dilation.height * it.from.pitch(),
                     kernel.width, dilation.width * it.from.channels);
}

/// Chooses by the place of result `$i` among the slices, which lie side by side.
std::string by_slice(const Geometry& it, const auto& text_of) {
  std::string text;
  int64_t start = 0;
  for (size_t index = 0; index + 1 < it.slices.size(); start += it.slices[index++].count)
    text += fmt::format("$i < {} ? {} : ", start + it.slices[index].count, text_of(index, start));
  return "(" + text + text_of(it.slices.size() - 1, start) + ")";
}

}  // namespace

std::string operation_pattern(const Node& node, Blanks& blanks) {
  const Geometry& it = node.geometry;
  blanks["channels"] = std::to_string(it.to.channels);
  switch (node.op->code) {
    case Operator::Code::pad:
      return fmt::format(
          "padded_$type($x, {}, {}, {}, {})", it.from.grid.height, it.from.pitch(),
          plus(fmt::format("$i / {}", it.to.pitch()), -it.corner.height),
          plus(fmt::format("$i % {}", it.to.pitch()), -it.corner.width * it.to.channels));
    case Operator::Code::broadcast:
      return it.from.positions() == 1 ? "$x[$i % $channels]" : "$x[$i / $channels]";
    case Operator::Code::sum_channels:
      return fmt::format("{0}sum_$type($x + $i * {1}, {1})",
                         it.from.channels > sum_block ? "long_" : "", it.from.channels);
    case Operator::Code::convolve:
      return fmt::format(
          "window_dot_$type($bias[$i % $channels], {}, $weights[$i % $channels], {}, {})",
          window_start(it), window_taps(it), it.from.channels);
    case Operator::Code::max_pool:
      return fmt::format("window_max_$type({} + $i % $channels, {})", window_start(it),
                         window_taps(it));
    case Operator::Code::take:
      return by_slice(it, [&](size_t index, int64_t start) {
        return fmt::format("($x)[{}]", plus("$i", it.slices[index].first - start));
      });
    case Operator::Code::concatenate:
      return by_slice(it, [](size_t index, int64_t start) {
        constexpr std::array inputs{"$x", "$weights", "$bias"};
        return fmt::format("({})[{}]", inputs.at(index), plus("$i", -start));
      });
    case Operator::Code::derivative: break;
  }
  return "";
}

}  // namespace nnrun::exporting
