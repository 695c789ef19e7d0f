#pragma once

#include <array>
#include <optional>

#include "sdk/plan.hpp"

// With fast math, large products go to a vendor's library.
namespace nnrun::gpu {

/// A matrix as BLAS takes it: `height` consecutive elements in each of `width` lines.
struct BlasMatrix {
  sdk::Operand first;
  int64_t height, width, line;
  bool transposed = false;
};

/// result = left * right, in f32. Every matrix starts at a multiple of 16 bytes.
struct LibraryProduct {
  BlasMatrix left, right, result;
};

/// The product that a group consists of, if a library can take it and it is large enough.
std::optional<LibraryProduct> as_library_product(const sdk::Group& group);

/// Moves each such product that leads a group into a wave in front, with its result in memory.
void separate_library_products(sdk::Plan& plan);

}  // namespace nnrun::gpu
