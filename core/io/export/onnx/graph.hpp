#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "ir/program.hpp"

// An ONNX model as plain values, so that only one file knows how it is stored.
namespace nnrun::exporting {

using Integers = std::vector<int64_t>;

/// Numbered as in ONNX's TensorProto.
enum class OnnxType { f32 = 1, i64 = 7, f64 = 11 };

inline OnnxType onnx_type(Type type) { return type == Type::f32 ? OnnxType::f32 : OnnxType::f64; }

struct OnnxGraph;
using OnnxAttributes =
    std::map<std::string, std::variant<int64_t, Integers, std::shared_ptr<const OnnxGraph>>>;

struct OnnxNode {
  std::string op;
  std::vector<std::string> inputs, outputs;
  OnnxAttributes attributes;
};

struct OnnxTensor {
  std::string name;
  OnnxType type;
  Integers shape;
  std::string bytes;
};

/// An input or output of a graph.
struct OnnxPort {
  std::string name;
  OnnxType type;
  /// Sizes, or the names of sizes that are free. Empty to leave them unsaid.
  std::vector<std::variant<int64_t, std::string>> shape;
};

/// Each function adds a node or a constant, and returns the name of its result.
struct OnnxGraph {
  std::string add(const std::string& op, std::vector<std::string> operands,
                  OnnxAttributes attributes = {});
  std::string reals(Type type, Integers shape, std::span<const double> values);
  std::string real(Type type, double value) { return reals(type, {}, {&value, 1}); }
  std::string integers(const Integers& values, Integers shape);
  std::string integers(const Integers& values) { return integers(values, {std::ssize(values)}); }
  /// Some of the last axis, which has `width` elements.
  std::string columns(const std::string& x, int64_t width, int64_t first, int64_t count);
  /// Along the last axis.
  std::string joined(std::vector<std::string> parts);
  std::string cast(const std::string& x, Type to);
  std::string new_name(const std::string& stem);

  std::string name;  ///< It starts those of its values, which differ so from an outer graph's
  std::vector<OnnxPort> inputs, outputs;
  std::vector<OnnxNode> nodes;
  std::vector<OnnxTensor> constants;
  int64_t names_given = 0;
};

/// The version of the standard operators that the graphs are written for.
inline constexpr int64_t onnx_opset = 13;

/// The bytes of a file. Throws InputError if it is too large.
std::string encode_onnx(const OnnxGraph& graph, const std::map<std::string, std::string>& metadata);

}  // namespace nnrun::exporting
