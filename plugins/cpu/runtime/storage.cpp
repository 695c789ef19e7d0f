#include "cpu/runtime/storage.hpp"

#include <algorithm>
#include <cstring>

#include "sdk/slots.hpp"

namespace nnrun::cpu {
namespace {

/// At least one, so that every block has an address of its own.
uint64_t whole_cache_lines(uint64_t bytes) {
  constexpr uint64_t line = 64;
  return std::max(line, (bytes + line - 1) / line * line);
}

uint64_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

View view_of_all(const sdk::Buffer& buffer, uint64_t origin, bool in_arena) {
  return {.origin = origin, .block = {origin, origin + buffer.bytes()}, .in_arena = in_arena};
}

uint64_t element_of(uint32_t type, double value) {
  uint64_t element = 0;
  const auto set = [&](auto typed) { std::memcpy(&element, &typed, sizeof typed); };
  if (type == NNRUN_F32) set(static_cast<float>(value));
  if (type == NNRUN_F64) set(value);
  if (type == NNRUN_I32) set(static_cast<int32_t>(value));
  return element;
}

}  // namespace

Storage::Storage(const Lowering& lowering, std::span<sdk::Memory* const> bindings)
    : is_private_(lowering.plan.is_private), buffers_(is_private_.size()), arena_bytes_(1) {
  for (size_t index = 0; index < bindings.size(); ++index) {
    const auto* memory = static_cast<sdk::HostMemory*>(bindings[index]);
    if (memory != nullptr)
      buffers_[index] =
          view_of_all(lowering.plan.buffers[index], address_of(memory->data()), false);
  }
  place_locals(lowering, false);
  place_locals(lowering, true);
}

void Storage::place_locals(const Lowering& lowering, bool in_arena) {
  std::vector<bool> chosen(buffers_.size());
  for (size_t index = 0; index < chosen.size(); ++index) {
    chosen[index] = !is_private_[index] && lowering.belongs_to_member[index] == in_arena;
  }
  const sdk::Slots slots = sdk::assign_slots(lowering.plan, chosen);
  std::vector<uint64_t> origins;
  for (const uint64_t bytes : slots.bytes) {
    origins.push_back(in_arena ? scratch_start_ : address_of(locals_.emplace_back(bytes).data()));
    if (in_arena)
      scratch_start_ += whole_cache_lines(std::min(bytes, sdk::host_memory_bytes() + 1));
  }
  for (size_t index = 0; index < chosen.size(); ++index) {
    const int slot = slots.of_buffer[index];
    if (slot >= 0)
      buffers_[index] = view_of_all(lowering.plan.buffers[index], origins[slot], in_arena);
  }
}

View Storage::view(const sdk::Operand& operand) {
  View view = operand.buffer >= 0 ? buffers_[operand.buffer] : View();
  view.type = operand.type;
  if (operand.buffer == NNRUN_CONSTANT) {
    view.element_bytes = static_cast<int64_t>(nnrun_type_size(operand.type));
    view.origin = address_of(&constants_.emplace_back(element_of(operand.type, operand.constant)));
    return view;
  }
  // An iota's pattern has no buffer, and its "addresses" are the element numbers.
  view.element_bytes = operand.buffer < 0 ? 1 : static_cast<int64_t>(nnrun_type_size(view.type));
  view.origin += static_cast<uint64_t>(operand.offset) * view.element_bytes;
  std::ranges::copy(operand.stride, view.stride.begin());
  return view;
}

void Storage::reserve_arenas(int threads, uint64_t bytes) {
  arena_bytes_.resize(std::max<size_t>(arena_bytes_.size(), threads));
  for (uint64_t& reserved : std::span(arena_bytes_).first(threads)) {
    reserved = std::max(reserved, bytes);
  }
}

void Storage::allocate_arenas() {
  for (const uint64_t bytes : arena_bytes_) arenas_.emplace_back(bytes);
}

View Scratch::allocate(uint32_t type, int64_t count) {
  const auto element_bytes = static_cast<int64_t>(nnrun_type_size(type));
  const uint64_t bytes = whole_cache_lines(count * element_bytes);
  uint64_t origin = start_;
  for (const auto& [first, end] : taken_) {
    if (origin + bytes <= first) break;
    origin = end;
  }
  taken_[origin] = origin + bytes;
  end_ = std::max(end_, origin + bytes);
  return {.type = type,
          .element_bytes = element_bytes,
          .origin = origin,
          .block = {origin, origin + bytes},
          .in_arena = true,
          .is_padded = true};
}

}  // namespace nnrun::cpu
