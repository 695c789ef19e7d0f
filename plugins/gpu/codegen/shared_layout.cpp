#include "gpu/codegen/shared_layout.hpp"

#include "gpu/codegen/expressions.hpp"
#include "sdk/slots.hpp"

namespace nnrun::gpu {

SharedLayout lay_out_shared(const sdk::Plan& plan, const std::vector<bool>& is_shared) {
  const sdk::Slots slots = sdk::assign_slots(plan, is_shared);
  SharedLayout layout;
  std::vector<int64_t> starts;
  for (const uint64_t bytes : slots.bytes) {
    starts.push_back(layout.bytes);
    layout.bytes += padded_for_shared(static_cast<int64_t>(bytes));
  }
  for (int buffer = 0; const int slot : slots.of_buffer) {
    if (slot >= 0) layout.offsets[buffer] = starts[slot];
    ++buffer;
  }
  return layout;
}

Code bind_shared(const SharedLayout& layout, const sdk::Plan& plan) {
  Code code;
  for (const auto& [buffer, offset] : layout.offsets) {
    const uint32_t type = plan.buffers[buffer].type;
    code.bind(pointer_to(buffer, type), shared_memory(scalar_of(type), offset));
  }
  return code;
}

}  // namespace nnrun::gpu
