#include "base/error.hpp"
#include "io/export/onnx/graph.hpp"

namespace nnrun::exporting {

std::string encode_onnx(const OnnxGraph& /*graph*/,
                        const std::map<std::string, std::string>& /*metadata*/) {
  throw InputError(
      "this nnrun was built without ONNX. Install libonnx-dev, libprotobuf-dev and "
      "protobuf-compiler, and build it again");
}

}  // namespace nnrun::exporting
