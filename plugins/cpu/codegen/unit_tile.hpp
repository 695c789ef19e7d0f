#pragma once

#include <map>

#include "cpu/codegen/writer.hpp"

namespace nnrun::cpu {

/// Weights that are packed once for each share of rows, by the index of their product.
using PackedWeights = std::map<int, jit::Access>;

/// Copies a product's factor so that each vector of lanes has its terms one after another.
/// `factor` has its stride from lane to lane in its tile, and `room` is from `room_to_pack`.
jit::Access pack(Writer& writer, const jit::Access& factor, int64_t lanes, View room);
View room_to_pack(Writer& writer, const jit::Access& factor, int64_t lanes);

/// Writes steps for a tile of a row group whose values are row-major. The lanes are then a row's
/// units, and the kernels' rows are either a node's m or the tile's rows. It needs a compiler.
class UnitTile {
 public:
  UnitTile(Writer& writer, int64_t rows, const PackedWeights& weights)
      : writer_(writer), rows_(rows), weights_(weights) {}

  /// The views have the stride between the tile's rows as `tile.lane`, as for `RowTile`. It returns
  /// false, and writes nothing, for a node that is better off there.
  bool write(const sdk::Node& node, Views views);

 private:
  /// Which of a node's axes a kernel takes. Without a `row_axis` it takes the tile's rows.
  struct Axes {
    int lane_axis;
    int64_t lanes;
    std::optional<int> row_axis;
    int64_t rows;

    View orient(View view) const;
  };

  bool elementwise(const sdk::Node& node, Views views);
  bool product(const sdk::Node& node, Views views);
  Tile tile_of(const Axes& axes) const;
  void for_each_row(const Axes& axes, const std::function<void()>& body);

  Writer& writer_;
  int64_t rows_;
  const PackedWeights& weights_;
};

}  // namespace nnrun::cpu
