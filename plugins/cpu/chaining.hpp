#pragma once

#include "sdk/tree.hpp"

namespace nnrun::cpu {

/// Makes one node of neighbouring maps that form one of `chains`, if nothing else touches the
/// values between them.
void chain_maps(sdk::Tree& tree);

}  // namespace nnrun::cpu
