#pragma once

#include "cpu/codegen/gemm.hpp"

namespace nnrun::cpu {

/// Whether a tile of a matrix product is of a kind and size that could gain from zeros.
bool may_skip_zeros(const Target& target, const sdk::Node& node, const Tile& tile,
                    const Epilogue& epilogue);

/// A step that looks at some of each factor's numbers. If one has enough zeros, as there are after
/// a ReLU or dropout, it passes over their terms, and otherwise it runs `dense`. `a` is the same in
/// all lanes. Its scratch overlaps what was taken since `unused`, since only one way runs.
Step skipping_zeros(Writer& writer, const Scratch& unused, const sdk::Node& node, const Tile& tile,
                    const View& a, const View& b, const Epilogue& epilogue, Step dense);

}  // namespace nnrun::cpu
