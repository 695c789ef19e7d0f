#pragma once

#include "sdk/transfers.hpp"

namespace nnrun::cuda {

/// Peer copies within the process, and NCCL beyond it.
class Transfers : public sdk::Transfers {
  void upload(sdk::Memory& memory, uint64_t offset, const void* source, uint64_t bytes) override;
  void move(std::span<const sdk::Move> moves) override;
  void join(sdk::Device& device) override;
  void invite(nnrun_invitation& invitation) override;
  void connect(sdk::Device& device, const nnrun_invitation& invitation, uint32_t rank,
               uint32_t count) override;
};

}  // namespace nnrun::cuda
