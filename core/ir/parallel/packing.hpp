#pragma once

#include <span>
#include <vector>

#include "ir/program.hpp"

namespace nnrun {

/// Consecutive elements of a flat array.
struct FlatRange {
  int64_t first = 0;
  int64_t count = 0;
};

/// How tensors lie in the flat array in which they travel. It depends on their shapes alone.
class Packing {
 public:
  /// Tensors that travel together.
  struct Bucket {
    FlatRange elements;
    std::vector<size_t> tensors;
  };

  explicit Packing(std::span<const TensorView> tensors);

  int64_t size() const { return size_; }
  /// Each starts with a large tensor, the largest first; the small ones are in the last.
  const std::vector<Bucket>& buckets() const { return buckets_; }

  void pack(Program& program, const Bucket& bucket, std::span<const TensorView> tensors,
            const Operand& flat) const;
  std::vector<TensorView> unpack(Program& program, const Operand& flat) const;

 private:
  /// Rows of a tensor. Of a lower one, most of what lies above the diagonal stays behind.
  struct Band {
    int64_t first_row;
    Shape shape;
    int64_t offset;

    Operand in(const TensorView& tensor) const;
    Operand in(const Operand& flat) const { return TensorView{flat.at(offset), shape}.elements(); }
  };

  void place(size_t tensor);

  std::vector<Shape> shapes_;
  std::vector<std::vector<Band>> bands_;
  std::vector<Bucket> buckets_;
  int64_t size_ = 0;
};

}  // namespace nnrun
