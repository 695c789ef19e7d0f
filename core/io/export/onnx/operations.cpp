#include "io/export/onnx/operations.hpp"

#include "io/export/step.hpp"

namespace nnrun::exporting {
namespace {

Integers pair_of(Size2d size) { return {size.height, size.width}; }

/// A vector as the channels of one position.
std::string as_channels(OnnxGraph& graph, const std::string& vector) {
  return graph.add("Unsqueeze", {vector, graph.integers({-3, -2})});
}

std::string padded(OnnxGraph& graph, const Geometry& it, const std::string& x, int64_t leading) {
  Integers pads(leading, 0);
  pads.insert(pads.end(), {it.corner.height, it.corner.width, 0});
  pads.insert(pads.end(), leading, 0);
  pads.insert(pads.end(), {it.to.grid.height - it.from.grid.height - it.corner.height,
                           it.to.grid.width - it.from.grid.width - it.corner.width, 0});
  return graph.add("Pad", {x, graph.integers(pads)});
}

/// What each tap meets, at all of the window's places.
std::vector<std::string> tap_slices(OnnxGraph& graph, const Window& window, const std::string& x) {
  const auto end_for = [](int64_t start, int64_t span) {
    return start + 1 == span ? int64_t{INT32_MAX} : start + 1 - span;
  };
  const std::string axes = graph.integers({-3, -2}), steps = graph.integers(pair_of(window.stride));
  const auto [height, width] = window.span();
  std::vector<std::string> taps;
  for (int64_t down = 0; down < height; down += window.dilation.height) {
    for (int64_t across = 0; across < width; across += window.dilation.width) {
      const std::string ends = graph.integers({end_for(down, height), end_for(across, width)});
      taps.push_back(graph.add("Slice", {x, graph.integers({down, across}), ends, axes, steps}));
    }
  }
  return taps;
}

/// Conv or MaxPool, which want the channels first.
std::string channels_first(OnnxGraph& graph, const char* op, const Window& window,
                           std::vector<std::string> in) {
  in[0] = graph.add("Transpose", {in[0]}, {{"perm", Integers{0, 3, 1, 2}}});
  const std::string y = graph.add(op, std::move(in),
                                  {{"kernel_shape", pair_of(window.kernel)},
                                   {"strides", pair_of(window.stride)},
                                   {"dilations", pair_of(window.dilation)}});
  return graph.add("Transpose", {y}, {{"perm", Integers{0, 2, 3, 1}}});
}

std::string as_conv(OnnxGraph& graph, const Geometry& it, const std::vector<std::string>& in) {
  const auto [height, width] = it.window.kernel;
  const std::string weights = graph.add(
      "Reshape", {in[1], graph.integers({height, width, it.from.channels, it.to.channels})});
  return channels_first(
      graph, "Conv", it.window,
      {in[0], graph.add("Transpose", {weights}, {{"perm", Integers{3, 2, 0, 1}}}), in[2]});
}

std::string as_matmul(OnnxGraph& graph, const Geometry& it, const std::vector<std::string>& in,
                      LeadingAxes leading) {
  Integers shape{it.window.kernel.area() * it.from.channels, it.to.channels};
  if (leading.members > 1) {
    shape.insert(shape.begin(), leading.of_data + 1, 1);
    shape.insert(shape.begin(), leading.members);
  }
  const std::string taps = graph.joined(tap_slices(graph, it.window, in[0]));
  const std::string weights = graph.add("Reshape", {in[1], graph.integers(shape)});
  const std::string products = graph.add("MatMul", {taps, weights});
  return graph.add("Add", {products, as_channels(graph, in[2])});
}

}  // namespace

std::string add_operation(OnnxGraph& graph, const Node& node, const Node& x,
                          const std::vector<std::string>& in, LeadingAxes leading) {
  const Geometry& it = node.geometry;
  // Conv takes one set of weights and one leading axis, and ONNX Runtime has it only in f32.
  const bool is_usual = node.type == Type::f32 && leading.members == 1 && leading.of_data == 1;
  switch (node.op->code) {
    case Operator::Code::pad: return padded(graph, it, in[0], leading.count(x));
    case Operator::Code::broadcast:
      return it.from.positions() == 1 ? as_channels(graph, in[0]) : in[0];
    case Operator::Code::sum_channels: return graph.add("ReduceSum", {in[0], graph.integers({-1})});
    case Operator::Code::convolve:
      return is_usual ? as_conv(graph, it, in) : as_matmul(graph, it, in, leading);
    case Operator::Code::max_pool:
      return is_usual ? channels_first(graph, "MaxPool", it.window, in)
                      : graph.add("Max", tap_slices(graph, it.window, in[0]));
    case Operator::Code::take: {
      Integers places;
      for (const auto [first, count] : it.slices) {
        for (int64_t place = first; place < first + count; ++place) places.push_back(place);
      }
      return graph.add("Gather", {in[0], graph.integers(places)}, {{"axis", -1}});
    }
    case Operator::Code::concatenate: return graph.joined(in);
    case Operator::Code::derivative: break;
  }
  refuse_node(node, "ONNX");
}

}  // namespace nnrun::exporting
