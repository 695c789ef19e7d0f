#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/program.hpp"

// The functions and constants that exported code may use, each with the suffix _f32 or _f64.
namespace nnrun::exporting {

struct Definition {
  std::string name;
  std::string text;
};

/// Those of nnrun/math.h as plain C, each after those that it uses.
std::vector<Definition> math_functions(Type type);

/// Only the definitions that `code` needs, since an unused one draws a warning.
std::string library_for(std::string_view code);

}  // namespace nnrun::exporting
