#pragma once

#include <string>

#include "io/export/interface.hpp"

namespace nnrun::exporting {

/// How every exported function starts.
inline constexpr std::string_view matlab_banner = "% Written by nnrun";

/// The text of NAME.m, for MATLAB and Octave.
std::string matlab_file(const Model& model, const Interface& interface, const std::string& name);

}  // namespace nnrun::exporting
