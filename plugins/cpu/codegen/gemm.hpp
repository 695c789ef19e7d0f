#pragma once

#include "cpu/codegen/writer.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace nnrun::cpu {

/// Whether a sum is a matrix product over these two axes: one factor is the same in all lanes, and
/// the other in all rows. Other sums take one row at a time.
bool is_matrix_product(const sdk::Node& node, int row_axis, int lane_axis);

/// The nodes that ride on a sum.
struct Epilogue {
  /// Writes their steps for a slab of the tile's rows, which starts at the frame's `slab_axis`.
  std::function<void(const View& sums, const Tile& slab)> write;
  /// Those of the tile. Moving the frame along them moves the slab.
  int row_axis = NNRUN_AXIS_M;
  int lane_axis = NNRUN_AXIS_N;
  /// The memory that they go through.
  std::vector<View> streams;
  /// Whether that and the terms are too large to be found in cache, and worth asking for early.
  bool outgrow_cache = false;
  /// Whether they need nothing above the diagonal. The tile's rows and lanes then are m and n.
  bool are_lower = false;
  /// Their results, to ask for while a slab is summed.
  std::vector<WritePrefetch> claims;
};

/// Writes the steps of the sum at the head of an element group. Its terms pass through the cache a
/// chunk at a time, packed where their strides would hinder the kernel. Each slab of results goes
/// to the epilogue as soon as it is finished.
void write_gemm(Writer& writer, const sdk::Node& node, const Tile& tile, Views views,
                const Epilogue& epilogue);

}  // namespace nnrun::cpu
