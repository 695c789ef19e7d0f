#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "data/files/stored_rows.hpp"

namespace nnrun {

struct MappedColumns {
  std::shared_ptr<const StoredRows> rows;
  std::vector<std::size_t> positions;
};

/// Rows of f64 values, held as bytes or f32 for as long as that loses nothing, or left in a mapped
/// file. -0 becomes 0.
class RowStore {
  struct Block;

 public:
  using Visitor = std::function<void(std::size_t row, std::span<const double> values)>;

  explicit RowStore(std::size_t width) : width_(width) {}

  std::size_t width() const { return width_; }
  std::size_t rows() const { return rows_; }
  bool has_mapped_rows() const;
  std::size_t held_bytes() const;

  void append(std::span<const double> values);
  void append_mapped(const std::shared_ptr<const MappedColumns>& columns, std::size_t row_in_file);
  void for_each_row(const Visitor& visit, std::size_t end = SIZE_MAX) const;
  /// Gives the memory back as it goes, so that a converted copy needs little more. No row can be
  /// read afterwards.
  void drain(const Visitor& visit);

  /// Reads rows in any order, for one thread.
  class Cursor {
   public:
    explicit Cursor(const RowStore& store) : store_(store), values_(store.width_) {}

    /// They last until the next call.
    std::span<const double> read(std::size_t row);

   private:
    void move_to(std::size_t row);

    const RowStore& store_;
    const Block* block_ = nullptr;
    std::optional<StoredRows::Cursor> in_file_;
    std::vector<double> values_, file_row_;
  };

 private:
  struct Unmap {
    std::size_t size;
    void operator()(void* memory) const;
  };

  struct Block {
    std::unique_ptr<void, Unmap> memory;
    std::size_t element_size, capacity, first_row, rows = 0;
    /// With these, the memory holds each row's number in the file.
    std::shared_ptr<const MappedColumns> mapped;
  };

  void add_block(std::size_t element_size, std::size_t elements_in_row);

  std::size_t width_, rows_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace nnrun
