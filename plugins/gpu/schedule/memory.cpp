#include <fmt/format.h>

#include "gpu/passes/passes.hpp"
#include "sdk/slots.hpp"

namespace nnrun::gpu {

// Small slots share one scratch block, to save arguments. Large ones stand alone, since a device
// may limit a single allocation.
void place_buffers(Lowering& lowering) {
  constexpr uint64_t large = 16 << 20;
  constexpr uint64_t alignment = 256;
  std::vector<bool> needs_memory(lowering.plan->buffers.size());
  for (const Launch& launch : lowering.launches) {
    for (const int buffer : launch.buffers) needs_memory[buffer] = true;
  }
  const sdk::Slots slots = sdk::assign_slots(*lowering.plan, needs_memory);
  std::vector<Address> of_slot;
  std::vector<uint64_t>& blocks = lowering.module.scratch_bytes;
  for (const uint64_t bytes : slots.bytes) {
    if (blocks.empty() || blocks.back() >= large) blocks.push_back(0);
    of_slot.push_back(
        {static_cast<int>(lowering.program->buffer_count + blocks.size()) - 1, blocks.back()});
    blocks.back() += (bytes + alignment - 1) / alignment * alignment;
  }
  for (int buffer = 0; const int slot : slots.of_buffer) {
    lowering.addresses.push_back(slot < 0 ? Address{buffer} : of_slot[slot]);
    ++buffer;
  }
}

std::string list_memory(const Lowering& lowering) {
  std::string text;
  for (int buffer = 0; const Address& address : lowering.addresses) {
    if (address != Address{buffer}) {
      text += fmt::format("b{}: {} bytes at memory #{} + {}\n", buffer,
                          lowering.plan->buffers[buffer].bytes(), address.memory, address.offset);
    }
    ++buffer;
  }
  return text;
}

}  // namespace nnrun::gpu
