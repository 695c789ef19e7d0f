#pragma once

#include <span>

#include "nnrun/transfers.h"
#include "sdk/backend.hpp"

namespace nnrun::sdk {

/// One end of a move. Without a device it lies in another process, and has only a rank.
struct Place {
  Device* device;
  Memory* memory;
  uint64_t offset;
  uint64_t rank;
};

struct Move {
  Place from, to;
  uint64_t bytes;
};

/// The extension of nnrun/transfers.h. A backend offers it by deriving from this too. Ranges are
/// never empty, and lie in their memories.
class Transfers {
 public:
  virtual ~Transfers() = default;
  virtual void upload(Memory& memory, uint64_t offset, const void* source, uint64_t bytes) = 0;
  virtual void move(std::span<const Move> moves) = 0;
  virtual void join(Device& device) = 0;
  virtual void invite(nnrun_invitation& invitation) = 0;
  virtual void connect(Device& device, const nnrun_invitation& invitation, uint32_t rank,
                       uint32_t count) = 0;
};

/// For a backend whose memory is HostMemory, and whose calls return when their work is done.
class HostTransfers : public Transfers {
  void upload(Memory& memory, uint64_t offset, const void* source, uint64_t bytes) override;
  void move(std::span<const Move> moves) override;
  void join(Device& /*device*/) override {}
  void invite(nnrun_invitation& invitation) override;
  void connect(Device& device, const nnrun_invitation& invitation, uint32_t rank,
               uint32_t count) override;
};

}  // namespace nnrun::sdk
