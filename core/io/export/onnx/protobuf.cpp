// Writes onnx.proto's messages, with its field numbers. Protobuf's own library would be a
// dependency of every installation, since Debian's static one can't be linked into libnnrun.
#include <climits>

#include "base/error.hpp"
#include "io/export/onnx/graph.hpp"

namespace nnrun::exporting {
namespace {

/// Of protobuf's wire types, ONNX needs only integers and strings, which messages are too.
class Message {
 public:
  Message& add(uint64_t field, int64_t number) {
    add_varint(field << 3);
    add_varint(static_cast<uint64_t>(number));
    return *this;
  }
  Message& add(uint64_t field, std::string_view bytes) {
    add_varint(field << 3 | 2);
    add_varint(bytes.size());
    if (bytes_.size() + bytes.size() > INT_MAX)
      throw InputError("an ONNX file can't hold more than 2 GB");
    bytes_ += bytes;
    return *this;
  }
  Message& add(uint64_t field, const Message& part) { return add(field, part.bytes_); }

  std::string bytes() && { return std::move(bytes_); }

 private:
  void add_varint(uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
  }

  std::string bytes_;
};

Message graph_proto(const OnnxGraph& graph);

Message value_info_proto(const OnnxPort& port) {
  enum { name = 1, type = 2, tensor_type = 1, elem_type = 1, shape = 2 };
  enum { dim = 1, dim_value = 1, dim_param = 2 };
  Message sizes, tensor, out;
  for (const auto& size : port.shape) {
    const auto* number = std::get_if<int64_t>(&size);
    sizes.add(dim, number != nullptr ? Message().add(dim_value, *number)
                                     : Message().add(dim_param, std::get<std::string>(size)));
  }
  tensor.add(elem_type, static_cast<int64_t>(port.type));
  if (!port.shape.empty()) tensor.add(shape, sizes);
  out.add(name, port.name).add(type, Message().add(tensor_type, tensor));
  return out;
}

Message attribute_proto(const std::string& own_name, const OnnxAttributes::mapped_type& value) {
  enum { name = 1, i = 3, g = 6, ints = 8, type = 20 };
  enum { int_type = 2, graph_type = 5, ints_type = 7 };
  Message out;
  out.add(name, own_name);
  if (const auto* number = std::get_if<int64_t>(&value)) {
    out.add(i, *number).add(type, int_type);
  } else if (const auto* numbers = std::get_if<Integers>(&value)) {
    for (const int64_t each : *numbers) out.add(ints, each);
    out.add(type, ints_type);
  } else {
    out.add(g, graph_proto(*std::get<2>(value))).add(type, graph_type);
  }
  return out;
}

Message node_proto(const OnnxNode& node) {
  enum { input = 1, output = 2, name = 3, op_type = 4, attribute = 5 };
  Message out;
  for (const std::string& each : node.inputs) out.add(input, each);
  for (const std::string& each : node.outputs) out.add(output, each);
  out.add(name, node.outputs.front()).add(op_type, node.op);
  for (const auto& [key, value] : node.attributes) out.add(attribute, attribute_proto(key, value));
  return out;
}

Message tensor_proto(const OnnxTensor& tensor) {
  enum { dims = 1, data_type = 2, name = 8, raw_data = 9 };
  Message out;
  for (const int64_t size : tensor.shape) out.add(dims, size);
  out.add(data_type, static_cast<int64_t>(tensor.type));
  out.add(name, tensor.name).add(raw_data, tensor.bytes);
  return out;
}

Message graph_proto(const OnnxGraph& graph) {
  enum { node = 1, name = 2, initializer = 5, input = 11, output = 12 };
  Message out;
  for (const OnnxNode& each : graph.nodes) out.add(node, node_proto(each));
  out.add(name, graph.name);
  for (const OnnxTensor& constant : graph.constants) out.add(initializer, tensor_proto(constant));
  for (const OnnxPort& port : graph.inputs) out.add(input, value_info_proto(port));
  for (const OnnxPort& port : graph.outputs) out.add(output, value_info_proto(port));
  return out;
}

}  // namespace

std::string encode_onnx(const OnnxGraph& graph,
                        const std::map<std::string, std::string>& metadata) {
  enum { ir_version = 1, producer_name = 2, main_graph = 7, opset_import = 8, metadata_props = 14 };
  enum { version = 2, key = 1, value = 2 };
  constexpr int64_t ir_version_of_opset = 7;
  Message model;
  model.add(ir_version, ir_version_of_opset).add(producer_name, "nnrun");
  model.add(main_graph, graph_proto(graph)).add(opset_import, Message().add(version, onnx_opset));
  for (const auto& [name, text] : metadata)
    model.add(metadata_props, Message().add(key, name).add(value, text));
  return std::move(model).bytes();
}

}  // namespace nnrun::exporting
