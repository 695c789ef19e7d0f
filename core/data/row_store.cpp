#include "data/row_store.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "base/memory.hpp"

namespace nnrun {
namespace {

constexpr std::size_t block_size = 4 << 20;
constexpr std::size_t values_in_a_piece = 2048;
constexpr std::int32_t missing_digits = INT32_MIN;

std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

/// Whether every value came through unchanged.
template <typename Element>
bool narrow(std::span<const double> values, Element* out) {
  std::uint64_t changed_bits = 0;
  for (const double given : values) {
    const double value = given + 0.0;
    if constexpr (std::is_integral_v<Element>) {
      // Adding 2^52 leaves a small whole number in the low bits, with no cast out of range.
      *out = static_cast<Element>(bits_of(value + 0x1p52));
    } else {
      *out = static_cast<Element>(value);
    }
    changed_bits |= bits_of(static_cast<double>(*out++)) ^ bits_of(value);
  }
  return changed_bits == 0;
}

/// Digits and power are exact, so the division rounds as the parser did.
double from_digits(double digits, double power) {
  return (digits == missing_digits ? std::numeric_limits<double>::quiet_NaN() : digits) / power;
}

/// Whether every value came through unchanged. NaN doesn't.
bool to_digits(std::span<const double> values, const double* powers, std::int32_t* out) {
  std::uint64_t misfits = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    constexpr double rounder = 0x1.8p52;  // As in `narrow`, for either sign
    const double value = values[i] + 0.0, rounded = value * powers[i] + rounder;
    const double digits = rounded - rounder;
    out[i] = static_cast<std::int32_t>(bits_of(rounded));
    misfits |= bits_of(digits / powers[i] - value) | bits_of(INT32_MAX - std::abs(digits)) >> 63;
  }
  return misfits == 0;
}

/// One loop over many narrow rows vectorises, where a loop over each doesn't. `rows` is kept if it
/// has these from an earlier call.
void repeat(const std::vector<double>& row, std::size_t times, std::vector<double>& rows) {
  if (rows.size() >= times * row.size() && std::equal(row.begin(), row.end(), rows.begin())) return;
  rows = row;
  rows.resize(times * row.size());
  for (std::size_t done = row.size(); done < rows.size(); done *= 2)
    std::copy_n(rows.data(), std::min(done, rows.size() - done), rows.data() + done);
}

}  // namespace

bool RowStore::has_mapped_rows() const {
  return std::ranges::any_of(blocks_, [](const Block& block) { return block.mapped != nullptr; });
}

std::size_t RowStore::held_bytes() const {
  std::size_t bytes = 0;
  for (const Block& block : blocks_) bytes += block.rows * block.row_size;
  return bytes;
}

bool RowStore::Block::take(std::span<const double> values, const double* their_powers) {
  switch (form) {
    case Form::bytes: return narrow(values, row<std::uint8_t>(rows));
    case Form::f32: return narrow(values, row<float>(rows));
    case Form::decimals:
      return to_digits(values, their_powers, row<std::int32_t>(rows)) ||
             (values.size() == powers.size() && take_cell_by_cell(values));
    case Form::f64: break;
  }
  narrow(values, row<double>(rows));
  return true;
}

/// Marks missing cells, and moves the point of each column that needs it, in the block's earlier
/// rows too.
bool RowStore::Block::take_cell_by_cell(std::span<const double> values) {
  constexpr double greatest_power = 1e15;
  for (std::size_t column = 0; column < values.size(); ++column) {
    double& power = powers[column];
    std::int32_t& out = row<std::int32_t>(rows)[column];
    if (bits_of(values[column]) == bits_of(std::numeric_limits<double>::quiet_NaN())) {
      out = missing_digits;
      continue;
    }
    while (!to_digits(values.subspan(column, 1), &power, &out)) {
      bool has_room = power < greatest_power;
      for (std::size_t i = 0; i < rows; ++i) {
        const std::int32_t digits = row<std::int32_t>(i)[column];
        has_room &= digits == missing_digits || std::abs(digits) <= INT32_MAX / 10;
      }
      if (!has_room) return false;
      power *= 10;
      for (std::size_t i = 0; i < rows; ++i) {
        std::int32_t& digits = row<std::int32_t>(i)[column];
        if (digits != missing_digits) digits *= 10;
      }
    }
  }
  return true;
}

void RowStore::spill_last_block() {
  if (spill_ == nullptr || blocks_.empty()) return;
  Block& block = blocks_.back();
  block.spilled_at = spill_->put({block.row<std::byte>(0), block.rows * block.row_size});
  if (block.spilled_at) block.memory.reset();
}

void RowStore::add_block(Form form, std::size_t elements_in_row) {
  spill_last_block();
  const std::size_t element_size = form == Form::bytes ? 1 : form == Form::f64 ? 8 : 4;
  const std::size_t row_size = elements_in_row * element_size;
  const std::size_t size = std::max(block_size, row_size);
  // Each row also has entries in lists elsewhere, which grow by doubling.
  const std::size_t listed_bytes_for_a_row = spill_ == nullptr ? 16 : 1;
  if (rows_ > 0) require_memory(2 * size + listed_bytes_for_a_row * rows_);
  Pages memory = allocate_pages(size);
  if (rows_ * row_size > block_size)
    prefer_huge_pages({static_cast<std::byte*>(memory.get()), size});
  blocks_.push_back({std::move(memory), form, row_size, rows_});
  if (form == Form::decimals) blocks_.back().powers.assign(width_, 1);
}

void RowStore::append(std::span<const double> values) {
  if (blocks_.empty() || blocks_.back().mapped) add_block(Form::bytes, width_);
  if (!blocks_.back().has_room_for(1)) add_block(blocks_.back().form, width_);
  while (!blocks_.back().take(values, blocks_.back().powers.data()))
    add_block(static_cast<Form>(static_cast<int>(blocks_.back().form) + 1), width_);
  ++blocks_.back().rows;
  ++rows_;
}

void RowStore::append(const double* values, std::size_t rows) {
  if (!blocks_.empty() && !blocks_.back().mapped && blocks_.back().has_room_for(rows)) {
    Block& block = blocks_.back();
    repeat(block.powers, rows, repeated_powers_);
    if (block.take({values, rows * width_}, repeated_powers_.data())) {
      block.rows += rows;
      rows_ += rows;
      return;
    }
  }
  for (std::size_t i = 0; i < rows; ++i) append({values + i * width_, width_});
}

void RowStore::append_mapped(const std::shared_ptr<const MappedColumns>& columns,
                             std::size_t row_in_file) {
  if (blocks_.empty() || blocks_.back().mapped != columns || !blocks_.back().has_room_for(1)) {
    add_block(Form::f32, 1);  // As large as a row's number
    blocks_.back().mapped = columns;
  }
  Block& block = blocks_.back();
  *block.row<std::uint32_t>(block.rows++) = static_cast<std::uint32_t>(row_in_file);
  ++rows_;
}

void RowStore::for_each_piece(const Visitor& visit, std::size_t end) const {
  Cursor(*this).for_each_piece(0, std::min(end, rows_), visit);
}

void RowStore::drain_pieces(const Visitor& visit, std::size_t share, std::size_t shares) {
  Cursor cursor(*this);
  const auto start_of = [&](std::size_t index) { return blocks_.size() * index / shares; };
  for (Block& block : std::span(blocks_).first(start_of(share + 1)).subspan(start_of(share))) {
    cursor.for_each_piece(block.first_row, block.first_row + block.rows, visit);
    block.memory.reset();
  }
}

void RowStore::Cursor::move_to(std::size_t row) {
  block_ = &std::ranges::upper_bound(store_.blocks_, row, {}, &Block::first_row)[-1];
  powers_.clear();
  if (!block_->mapped || borrowed_ == block_->mapped->rows.get()) return;
  borrowed_ = block_->mapped->rows.get();
  in_file_ = borrowed_->cursor();
  file_row_.resize(block_->mapped->rows->width());
}

void RowStore::Cursor::for_each_piece(std::size_t first, std::size_t end, const Visitor& visit) {
  while (first < end) {
    const Rows rows = read_piece(first, end);
    visit(rows);
    first += rows.count;
  }
}

RowStore::Rows RowStore::Cursor::read_piece(std::size_t first, std::size_t end) {
  const Rows rows = read_unedited(first, end);
  if (store_.edits_.empty()) return rows;
  const std::size_t width = store_.width();
  edited_.resize(rows.count * rows.width);
  for (std::size_t i = 0; i < rows.count; ++i) {
    double* values = edited_.data() + i * width;
    std::ranges::copy(rows[i], values);
    for (const Edit& edit : store_.edits_) edit.change(first + i, values);
  }
  return {first, rows.count, width, edited_.data()};
}

const void* RowStore::Cursor::fetch(std::size_t index, std::size_t count) {
  const std::size_t size = block_->row_size;
  if (!block_->spilled_at) return block_->row<std::byte>(index);
  fetched_.resize(count * size / sizeof(double) + 1);
  store_.spill_->get(*block_->spilled_at + index * size,
                     std::as_writable_bytes(std::span(fetched_)).first(count * size));
  return fetched_.data();
}

RowStore::Rows RowStore::Cursor::read_unedited(std::size_t first, std::size_t end) {
  if (!block_ || first - block_->first_row >= block_->rows) move_to(first);
  const std::size_t index = first - block_->first_row, width = store_.width_;
  const std::size_t count =
      std::min({end - first, block_->rows - index, values_in_a_piece / (width + 1) + 1});
  const void* stored = fetch(index, count);
  if (block_->form == Form::f64) return {first, count, width, static_cast<const double*>(stored)};
  values_.resize(count * width);
  double* out = values_.data();
  if (block_->mapped) {
    for (const std::uint32_t row : std::span(static_cast<const std::uint32_t*>(stored), count)) {
      in_file_(row, file_row_.data());
      for (const std::size_t position : block_->mapped->positions)
        *out++ = file_row_[position] + 0.0;
    }
  } else if (block_->form == Form::decimals) {
    const auto* digits = static_cast<const std::int32_t*>(stored);
    if (powers_.size() < values_.size()) repeat(block_->powers, count, powers_);
    for (std::size_t i = 0; i < values_.size(); ++i) out[i] = from_digits(digits[i], powers_[i]);
  } else if (block_->form == Form::f32) {
    std::copy_n(static_cast<const float*>(stored), count * width, out);
  } else {
    std::copy_n(static_cast<const std::uint8_t*>(stored), count * width, out);
  }
  return {first, count, width, values_.data()};
}

}  // namespace nnrun
