#pragma once

#include <string>

#include "io/export/interface.hpp"

namespace nnrun::exporting {

/// The bytes of an ONNX file that takes rows or whole sequences, in the user's units.
std::string onnx_file(const Model& model, const Interface& interface);

}  // namespace nnrun::exporting
