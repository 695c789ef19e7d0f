#include <onnx.pb.h>

#include <climits>

#include "base/error.hpp"
#include "io/export/onnx/graph.hpp"

namespace nnrun::exporting {
namespace {

void write_graph(onnx::GraphProto& out, const OnnxGraph& graph);

void write_port(onnx::ValueInfoProto& out, const OnnxPort& port) {
  out.set_name(port.name);
  onnx::TypeProto::Tensor& tensor = *out.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int32_t>(port.type));
  for (const auto& size : port.shape) {
    onnx::TensorShapeProto::Dimension& dimension = *tensor.mutable_shape()->add_dim();
    if (const auto* number = std::get_if<int64_t>(&size)) {
      dimension.set_dim_value(*number);
    } else {
      dimension.set_dim_param(std::get<std::string>(size));
    }
  }
}

void write_node(onnx::NodeProto& out, const OnnxNode& node) {
  out.set_op_type(node.op);
  out.set_name(node.outputs.front());
  for (const std::string& input : node.inputs) out.add_input(input);
  for (const std::string& output : node.outputs) out.add_output(output);
  for (const auto& [name, value] : node.attributes) {
    onnx::AttributeProto& attribute = *out.add_attribute();
    attribute.set_name(name);
    if (const auto* number = std::get_if<int64_t>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*number);
    } else if (const auto* numbers = std::get_if<Integers>(&value)) {
      attribute.set_type(onnx::AttributeProto::INTS);
      for (const int64_t each : *numbers) attribute.add_ints(each);
    } else {
      attribute.set_type(onnx::AttributeProto::GRAPH);
      write_graph(*attribute.mutable_g(), *std::get<std::shared_ptr<const OnnxGraph>>(value));
    }
  }
}

void write_graph(onnx::GraphProto& out, const OnnxGraph& graph) {
  out.set_name(graph.name);
  for (const OnnxPort& port : graph.inputs) write_port(*out.add_input(), port);
  for (const OnnxPort& port : graph.outputs) write_port(*out.add_output(), port);
  for (const OnnxNode& node : graph.nodes) write_node(*out.add_node(), node);
  for (const OnnxTensor& constant : graph.constants) {
    onnx::TensorProto& tensor = *out.add_initializer();
    tensor.set_name(constant.name);
    tensor.set_data_type(static_cast<int32_t>(constant.type));
    for (const int64_t size : constant.shape) tensor.add_dims(size);
    tensor.set_raw_data(constant.bytes);
  }
}

}  // namespace

std::string encode_onnx(const OnnxGraph& graph,
                        const std::map<std::string, std::string>& metadata) {
  constexpr int64_t ir_version_of_opset = 7;
  onnx::ModelProto model;
  model.set_ir_version(ir_version_of_opset);
  model.add_opset_import()->set_version(onnx_opset);
  model.set_producer_name("nnrun");
  write_graph(*model.mutable_graph(), graph);
  for (const auto& [key, value] : metadata) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  if (model.ByteSizeLong() > INT_MAX) throw InputError("an ONNX file can't hold more than 2 GB");
  return model.SerializeAsString();
}

}  // namespace nnrun::exporting
