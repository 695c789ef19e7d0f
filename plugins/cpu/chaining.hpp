#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu/kernels/chains.hpp"
#include "sdk/tree.hpp"

namespace nnrun::cpu {

/// The chain's inputs, if `nodes` begin with its links and a kernel may read all inputs first. It
/// is for the caller to see that nothing else wants the results that such a kernel doesn't store.
std::optional<std::vector<sdk::Operand>> match_chain(const Chain& chain,
                                                     std::span<const sdk::Node> nodes);

/// For each buffer, the number of operands that name it.
std::vector<int> count_uses(const std::vector<sdk::Node>& nodes, size_t buffers);

/// Makes one node of neighbouring maps that form one of `chains`, if nothing else touches the
/// values between them.
void chain_maps(sdk::Tree& tree);

}  // namespace nnrun::cpu
