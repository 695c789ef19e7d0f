#pragma once

#include "cpu/codegen/writer.hpp"
#include "cpu/kernels/lookahead.hpp"

namespace nnrun::cpu {

/// One factor of a sum: where a chunk of its terms lies, after packing it if that was asked for.
class PackedFactor {
 public:
  /// `across` is the stride between the tile's lanes or rows, whichever this factor differs in.
  PackedFactor(View view, int64_t across);

  int64_t k_stride() const { return from_.row; }
  int64_t cross_stride() const { return from_.lane; }
  /// The share of its numbers that aren't zero, judged by a few.
  double density(const Frame& frame, int64_t across, int64_t terms) const;

  /// For a factor in vectors: panels of `panel` lanes, each with `chunk` terms one after another.
  void pack_panels(Writer& writer, int64_t chunk, int64_t panel, int64_t padded_lanes);
  const void* vectors(const Frame& frame, const Terms& terms, int64_t lanes) const;

  /// For a factor in scalars: a slab of rows, `pitch` apart, each with its terms adjacent.
  void pack_slab(Writer& writer, int64_t rows, int64_t pitch);
  const void* scalars(const Frame& frame, const Terms& terms, int64_t row, int64_t rows) const;
  /// What `scalars` will read.
  Lookahead::Region slab(const Frame& frame, const Terms& terms, int64_t row, int64_t rows) const;

 private:
  void allocate(Writer& writer, int64_t count);
  const std::byte* source(const Frame& frame, int64_t term, int64_t across) const;
  void copy(const TileShape& shape, void* to, const void* from) const;

  uint32_t type_;
  int64_t bytes_;
  Strides from_;  ///< Along k, and across.
  Address source_;
  Address packed_;
  const Target* packer_ = nullptr;
  int64_t pitch_ = 0;
  int64_t chunk_ = 0;
  int64_t padded_lanes_ = 0;
};

}  // namespace nnrun::cpu
