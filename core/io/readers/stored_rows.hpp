#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mapped_file.hpp"
#include "data/reader.hpp"
#include "io/readers/array_header.hpp"
#include "io/readers/elements.hpp"

namespace nnrun {

/// An array whose rows can be read in any order. With several `steps`, its second axis counts
/// among the rows. The other axes are flattened in C order.
class StoredRows : public BorrowedRows {
 public:
  StoredRows(const ArrayHeader& header, std::size_t steps, std::string elements);
  /// The elements are the end of `file`.
  StoredRows(const ArrayHeader& header, std::size_t steps, std::unique_ptr<MappedFile> file);
  /// The elements are someone else's, and lie as the header's `strides` say.
  StoredRows(const ArrayHeader& header, std::size_t steps, const char* first);

  std::size_t width() const override { return width_; }
  BorrowedRows::Cursor cursor() const override {
    return std::bind_front(&Cursor::read, std::make_shared<Cursor>(*this));
  }

  /// One thread's way through the rows. It gives a mapped file's pages back behind it.
  class Cursor {
   public:
    explicit Cursor(const StoredRows& rows);
    Cursor(const Cursor&) = delete;
    Cursor& operator=(const Cursor&) = delete;
    ~Cursor();

    void read(std::size_t row, double* out);

   private:
    const char* neighbours_of(std::size_t row);
    void read_strided(std::size_t row, double* out);
    void release();

    const StoredRows& rows_;
    std::size_t begin_ = 0, end_ = 0;  ///< The bytes that were read last
    std::size_t unreleased_ = 0;
    std::vector<char> copy_;
  };

 private:
  void find_column_starts(const Extents& shape, std::span<const std::ptrdiff_t> strides);

  Widen widen_;
  std::size_t element_size_, steps_, width_;
  std::string held_;
  std::unique_ptr<MappedFile> file_;
  std::string_view bytes_;
  std::size_t first_byte_ = 0;
  const char* borrowed_ = nullptr;
  /// In bytes, and only where the rows don't simply follow each other.
  std::vector<std::ptrdiff_t> column_starts_;
  std::ptrdiff_t row_stride_ = 0;
  bool has_dense_rows_ = false;
};

}  // namespace nnrun
