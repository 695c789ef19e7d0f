#include "data/row_store.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "base/memory.hpp"

namespace nnrun {
namespace {

constexpr std::size_t block_size = 4 << 20;

/// Whether every value came through unchanged.
template <typename Element>
bool narrow(std::span<const double> values, Element* out) {
  std::uint64_t changed_bits = 0;
  for (const double given : values) {
    const double value = given + 0.0;
    if constexpr (std::is_integral_v<Element>) {
      // Adding 2^52 leaves a small whole number in the low bits, with no cast out of range.
      *out = static_cast<Element>(std::bit_cast<std::uint64_t>(value + 0x1p52));
    } else {
      *out = static_cast<Element>(value);
    }
    changed_bits |= std::bit_cast<std::uint64_t>(static_cast<double>(*out++)) ^
                    std::bit_cast<std::uint64_t>(value);
  }
  return changed_bits == 0;
}

auto with_elements(void* memory, std::size_t element_size, const auto& use) {
  if (element_size == 1) return use(static_cast<std::uint8_t*>(memory));
  if (element_size == sizeof(float)) return use(static_cast<float*>(memory));
  return use(static_cast<double*>(memory));
}

}  // namespace

void RowStore::Unmap::operator()(void* memory) const { munmap(memory, size); }

void RowStore::add_block(std::size_t element_size) {
  require_memory(block_size);
  const std::size_t row_size = std::max<std::size_t>(width_, 1) * element_size;
  const std::size_t size = std::max(block_size, row_size);
  // malloc would keep what is freed from the middle of its heap.
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  blocks_.push_back({{memory, Unmap{size}}, element_size, size / row_size, rows_});
}

void RowStore::append(std::span<const double> values) {
  if (blocks_.empty()) add_block(1);
  if (blocks_.back().rows == blocks_.back().capacity) add_block(blocks_.back().element_size);
  const auto fits = [&](const Block& block) {
    return with_elements(block.memory.get(), block.element_size, [&](auto* elements) {
      return narrow(values, elements + block.rows * width_);
    });
  };
  while (!fits(blocks_.back())) {
    add_block(blocks_.back().element_size == 1 ? sizeof(float) : sizeof(double));
  }
  ++blocks_.back().rows;
  ++rows_;
}

void RowStore::visit_block(const Block& block, const Visitor& visit, std::size_t end) const {
  std::vector<double> values(width_);
  with_elements(block.memory.get(), block.element_size, [&](const auto* elements) {
    for (std::size_t row = 0; row < block.rows && block.first_row + row < end; ++row) {
      std::copy_n(elements + row * width_, width_, values.begin());
      visit(block.first_row + row, values);
    }
  });
}

void RowStore::for_each_row(const Visitor& visit, std::size_t end) const {
  for (const Block& block : blocks_) visit_block(block, visit, end);
}

void RowStore::drain(const Visitor& visit) {
  for (Block& block : std::exchange(blocks_, {})) {
    visit_block(block, visit, rows_);
    block.memory.reset();
  }
}

}  // namespace nnrun
