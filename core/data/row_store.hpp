#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace nnrun {

/// Rows of f64 values, held as bytes or f32 for as long as that loses nothing. -0 becomes 0.
class RowStore {
 public:
  using Visitor = std::function<void(std::size_t row, std::span<const double> values)>;

  explicit RowStore(std::size_t width) : width_(width) {}

  std::size_t width() const { return width_; }
  std::size_t rows() const { return rows_; }

  void append(std::span<const double> values);
  void for_each_row(const Visitor& visit, std::size_t end = SIZE_MAX) const;
  /// Gives the memory back as it goes, so that a converted copy needs little more.
  void drain(const Visitor& visit);

 private:
  struct Unmap {
    std::size_t size;
    void operator()(void* memory) const;
  };

  struct Block {
    std::unique_ptr<void, Unmap> memory;
    std::size_t element_size, capacity, first_row, rows = 0;
  };

  void add_block(std::size_t element_size);
  void visit_block(const Block& block, const Visitor& visit, std::size_t end) const;

  std::size_t width_, rows_ = 0;
  std::vector<Block> blocks_;
};

}  // namespace nnrun
