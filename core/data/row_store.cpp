#include "data/row_store.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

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

bool RowStore::has_mapped_rows() const {
  return std::ranges::any_of(blocks_, [](const Block& block) { return block.mapped != nullptr; });
}

std::size_t RowStore::held_bytes() const {
  std::size_t bytes = 0;
  for (const Block& block : blocks_)
    bytes += block.rows * block.element_size * (block.mapped ? 1 : width_);
  return bytes;
}

void RowStore::add_block(std::size_t element_size, std::size_t elements_in_row) {
  const std::size_t row_size = std::max<std::size_t>(elements_in_row, 1) * element_size;
  const std::size_t size = std::max(block_size, row_size);
  // Each row also has entries in lists elsewhere, which grow by doubling.
  constexpr std::size_t listed_bytes_for_a_row = 16;
  if (rows_ > 0) require_memory(2 * size + listed_bytes_for_a_row * rows_);
  // malloc would keep what is freed from the middle of its heap.
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  if (rows_ * row_size > block_size) madvise(memory, size, MADV_HUGEPAGE);
  blocks_.push_back({{memory, Unmap{size}}, element_size, size / row_size, rows_});
}

void RowStore::append(std::span<const double> values) {
  if (blocks_.empty() || blocks_.back().mapped) add_block(1, width_);
  if (blocks_.back().rows == blocks_.back().capacity)
    add_block(blocks_.back().element_size, width_);
  const auto fits = [&](const Block& block) {
    return with_elements(block.memory.get(), block.element_size, [&](auto* elements) {
      return narrow(values, elements + block.rows * width_);
    });
  };
  while (!fits(blocks_.back()))
    add_block(blocks_.back().element_size == 1 ? sizeof(float) : sizeof(double), width_);
  ++blocks_.back().rows;
  ++rows_;
}

void RowStore::append_mapped(const std::shared_ptr<const MappedColumns>& columns,
                             std::size_t row_in_file) {
  if (blocks_.empty() || blocks_.back().mapped != columns ||
      blocks_.back().rows == blocks_.back().capacity) {
    add_block(sizeof(std::uint32_t), 1);
    blocks_.back().mapped = columns;
  }
  Block& block = blocks_.back();
  static_cast<std::uint32_t*>(block.memory.get())[block.rows++] =
      static_cast<std::uint32_t>(row_in_file);
  ++rows_;
}

void RowStore::for_each_row(const Visitor& visit, std::size_t end) const {
  Cursor cursor(*this);
  for (std::size_t row = 0; row < std::min(end, rows_); ++row) visit(row, cursor.read(row));
}

void RowStore::drain(const Visitor& visit) {
  Cursor cursor(*this);
  for (Block& block : blocks_) {
    for (std::size_t row = block.first_row; row < block.first_row + block.rows; ++row)
      visit(row, cursor.read(row));
    block.memory.reset();
  }
}

void RowStore::Cursor::move_to(std::size_t row) {
  block_ = &std::ranges::upper_bound(store_.blocks_, row, {}, &Block::first_row)[-1];
  if (!block_->mapped || (in_file_ && &in_file_->rows() == block_->mapped->rows.get())) return;
  in_file_.emplace(*block_->mapped->rows);
  file_row_.resize(block_->mapped->rows->width());
}

std::span<const double> RowStore::Cursor::read(std::size_t row) {
  if (!block_ || row - block_->first_row >= block_->rows) move_to(row);
  const std::size_t index = row - block_->first_row, width = values_.size();
  if (block_->mapped) {
    in_file_->read(static_cast<const std::uint32_t*>(block_->memory.get())[index],
                   file_row_.data());
    const std::vector<std::size_t>& positions = block_->mapped->positions;
    for (std::size_t i = 0; i < width; ++i) values_[i] = file_row_[positions[i]] + 0.0;
    return values_;
  }
  if (block_->element_size == sizeof(double))
    return {static_cast<const double*>(block_->memory.get()) + index * width, width};
  with_elements(block_->memory.get(), block_->element_size, [&](const auto* elements) {
    std::copy_n(elements + index * width, width, values_.begin());
  });
  return values_;
}

}  // namespace nnrun
