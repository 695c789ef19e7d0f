#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/pages.hpp"
#include "base/spill_file.hpp"
#include "data/reader.hpp"

namespace nnrun {

struct MappedColumns {
  std::shared_ptr<const BorrowedRows> rows;
  std::vector<std::size_t> positions;
};

/// Rows of f64 values, held as bytes, f32 or decimals of 32 bits for as long as that loses nothing,
/// or left in a mapped file, or spilled to a temporary one. -0 becomes 0.
class RowStore {
  struct Block;

 public:
  /// Neighbouring rows, one after the other.
  struct Rows {
    std::size_t first, count, width;
    const double* values;

    std::span<const double> operator[](std::size_t i) const { return {values + i * width, width}; }
  };
  using Visitor = std::function<void(Rows)>;

  explicit RowStore(std::size_t width) : width_(width) {}

  std::size_t width() const { return edits_.empty() ? width_ : edits_.back().width; }
  std::size_t rows() const { return rows_; }
  bool has_mapped_rows() const;
  std::size_t held_bytes() const;

  /// From now on, each full block of rows is offered to `file`, which outlives this.
  void spill_to(SpillFile* file) { spill_ = file; }
  /// Offers the last block too. No row can be added afterwards.
  void spill_last_block();

  void append(std::span<const double> values);
  void append(const double* values, std::size_t rows);
  void append_mapped(const std::shared_ptr<const MappedColumns>& columns, std::size_t row_in_file);
  /// From now on each row is read as `change(row, values)` leaves it, of which the first
  /// `new_width` values count. Nothing is copied, so mapped rows stay in their file.
  using Change = std::function<void(std::size_t row, double* values)>;
  void edit(Change change, std::size_t new_width) {
    edits_.push_back({std::move(change), new_width});
  }

  /// A few rows at a time, up to row `end`.
  void for_each_piece(const Visitor& visit, std::size_t end = SIZE_MAX) const;
  /// Calls `visit(row, values)`.
  void for_each_row(const auto& visit, std::size_t end = SIZE_MAX) const {
    for_each_piece(row_by_row(visit), end);
  }
  /// The same, but gives the memory back as it goes, so that a converted copy needs little more.
  /// No row can be read afterwards. Each of several threads may take one of `shares`, which follow
  /// each other in the order of the rows.
  void drain(const auto& visit, std::size_t share = 0, std::size_t shares = 1) {
    drain_pieces(row_by_row(visit), share, shares);
  }

  /// Reads rows in any order, for one thread.
  class Cursor {
   public:
    explicit Cursor(const RowStore& store) : store_(store) {}

    /// They last until the next call.
    std::span<const double> read(std::size_t row) { return read_piece(row, row + 1)[0]; }
    void for_each_piece(std::size_t first, std::size_t end, const Visitor& visit);

   private:
    /// At least row `first`, and none from `end` on.
    Rows read_piece(std::size_t first, std::size_t end);
    Rows read_unedited(std::size_t first, std::size_t end);
    /// The bytes of some of the block's rows.
    const void* fetch(std::size_t index, std::size_t count);
    void move_to(std::size_t row);

    const RowStore& store_;
    const Block* block_ = nullptr;
    const BorrowedRows* borrowed_ = nullptr;
    BorrowedRows::Cursor in_file_;
    std::vector<double> values_, file_row_, edited_, fetched_;
    std::vector<double> powers_;  ///< The block's, for each of `values_`
  };

 private:
  /// In the order in which they are tried.
  enum class Form { bytes, f32, decimals, f64 };

  struct Block {
    Pages memory;
    Form form;
    std::size_t row_size, first_row, rows = 0;
    /// Of decimals: the power of ten that divides each column's digits.
    std::vector<double> powers;
    /// With these, the memory holds each row's number in the file.
    std::shared_ptr<const MappedColumns> mapped;
    std::optional<std::uint64_t> spilled_at;  ///< Then it has no memory

    bool has_room_for(std::size_t more) const {
      return (rows + more) * row_size <= memory.get_deleter().size;
    }
    template <typename Element>
    Element* row(std::size_t index) const {
      return static_cast<Element*>(memory.get()) + index * (row_size / sizeof(Element));
    }
    /// Whole rows, with `their_powers`. False if the form would change a value.
    bool take(std::span<const double> values, const double* their_powers);
    bool take_cell_by_cell(std::span<const double> values);
  };

  static Visitor row_by_row(const auto& visit) {
    return [&visit](Rows rows) {
      for (std::size_t i = 0; i < rows.count; ++i) visit(rows.first + i, rows[i]);
    };
  }

  void add_block(Form form, std::size_t elements_in_row);
  void drain_pieces(const Visitor& visit, std::size_t share, std::size_t shares);

  struct Edit {
    Change change;
    std::size_t width;
  };

  std::size_t width_, rows_ = 0;
  SpillFile* spill_ = nullptr;
  std::vector<Edit> edits_;
  std::vector<Block> blocks_;
  std::vector<double> repeated_powers_;
};

}  // namespace nnrun
