#pragma once

#include "cpu/codegen/writer.hpp"
#include "cpu/runtime/prefetch.hpp"

namespace nnrun::cpu {

/// The sums across the rows of a row group. A tile adds its rows to their chains while its values
/// are still in cache, and only the result of a whole share of rows leaves the thread.
class AcrossSum {
 public:
  /// Takes room for the chains and the stack, which outlive the tiles.
  AcrossSum(const sdk::Node& node, const Context& context, Scratch& scratch);

  const sdk::Node& node() const { return node_; }

  /// The steps that add a tile's `rows`, which lie along the lanes of `views`. `transposed` has the
  /// terms that other sums have already transposed to lie along their own lanes, in the writer's
  /// temporaries.
  void write_tile(Writer& writer, int64_t rows, Views views,
                  std::vector<std::pair<View, View>>& transposed) const;
  /// The steps that store the result. The frame's strip is the number of the share,
  /// for `fetch` too.
  void write_result(Writer& writer, Storage& storage, Prefetch& fetch) const;

 private:
  const sdk::Node& node_;
  int row_axis_ = NNRUN_AXIS_M;
  int lane_axis_ = NNRUN_AXIS_N;
  Tile tile_;
  View sums_;
};

}  // namespace nnrun::cpu
