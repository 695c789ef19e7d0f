#pragma once

#include <span>

#include "io/readers/array_header.hpp"

namespace nnrun {

/// Turns neighbouring elements, which need no alignment, into f64.
using Widen = void (*)(const char* elements, std::span<double> out);

/// Null where there are no numbers of the header's kind and size.
Widen widen_for(const ArrayHeader& header);

}  // namespace nnrun
