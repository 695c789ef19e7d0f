#include "io/export/onnx/graph.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/export/interface.hpp"
#include "ir/reals.hpp"

namespace nnrun::exporting {

std::string OnnxGraph::new_name(const std::string& stem) {
  return fmt::format("{}_{}_{}", name, stem, ++names_given);
}

std::string OnnxGraph::add(const std::string& op, std::vector<std::string> operands,
                           OnnxAttributes attributes) {
  nodes.push_back({op, std::move(operands), {new_name(op)}, std::move(attributes)});
  return nodes.back().outputs.front();
}

std::string OnnxGraph::reals(Type type, Integers shape, std::span<const double> values) {
  for (const double value : values) {
    if (std::isfinite(value)) finite_in(type, value);
  }
  std::string bytes(values.size() * size_of(type), '\0');
  encode_reals(type, values, reinterpret_cast<std::byte*>(bytes.data()));
  constants.push_back({new_name("reals"), onnx_type(type), std::move(shape), std::move(bytes)});
  return constants.back().name;
}

std::string OnnxGraph::integers(const Integers& values, Integers shape) {
  std::string bytes(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
  constants.push_back({new_name("integers"), OnnxType::i64, std::move(shape), std::move(bytes)});
  return constants.back().name;
}

std::string OnnxGraph::columns(const std::string& x, int64_t width, int64_t first, int64_t count) {
  if (count == width) return x;
  return add("Slice", {x, integers({first}), integers({first + count}), integers({-1})});
}

std::string OnnxGraph::joined(std::vector<std::string> parts) {
  return parts.size() == 1 ? parts.front() : add("Concat", std::move(parts), {{"axis", -1}});
}

std::string OnnxGraph::cast(const std::string& x, Type to) {
  return add("Cast", {x}, {{"to", static_cast<int64_t>(onnx_type(to))}});
}

}  // namespace nnrun::exporting
