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

std::string declare_shared(const SharedLayout& layout, const sdk::Plan& plan) {
  std::string text;
  for (const auto& [buffer, offset] : layout.offsets) {
    text += shared_pointer(buffer, plan.buffers[buffer].type, offset);
  }
  return text;
}

}  // namespace nnrun::gpu
