#pragma once

#include <span>

#include "nnrun/transfers.h"
#include "runtime/device.hpp"

// The extension of nnrun/transfers.h. Failures throw SystemError.
namespace nnrun {

/// Null for a plugin without it.
const nnrun_transfers* transfers_of(const Plugin& plugin);

/// Writes beside the device's work, or without the extension behind it. The caller has seen the
/// end of all work that touches the range.
void upload(const Memory& memory, std::span<const std::byte> source);

/// These two need the extension.
void begin_moves(const Plugin& plugin, std::span<const nnrun_move> moves);
void join_moves(const Device& device);

}  // namespace nnrun
