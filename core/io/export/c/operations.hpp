#pragma once

#include <string>

#include "graph/operator.hpp"
#include "io/export/c/text.hpp"

namespace nnrun::exporting {

/// A C expression for element `$i` of an operation's result, or nothing where it has none. `$x`
/// points to its first input, and a convolution's `$weights` and `$bias` have an entry for each
/// filter. It adds the other blanks that the expression has.
std::string operation_pattern(const Node& node, Blanks& blanks);

}  // namespace nnrun::exporting
