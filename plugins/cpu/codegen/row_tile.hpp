#pragma once

#include "cpu/codegen/writer.hpp"

namespace nnrun::cpu {

/// The extents of a node along m, n and k, which are the first three axes.
using Box = std::array<int64_t, 3>;

/// Writes steps for a tile whose lanes are rows of the program. Each lane of a view then is a box
/// of up to three axes, of which a kernel takes one as its rows.
class RowTile {
 public:
  RowTile(Writer& writer, const Tile& tile) : writer_(writer), tile_(tile) {}

  void write(const sdk::Node& node, Views views);

 private:
  /// Wraps what `body` writes in loops over a box, except for the axis `kept`.
  void over(const Box& box, int kept, const std::function<void(const Tile& tile)>& body);
  void elementwise(const sdk::Node& node, Views views);
  bool try_fused_product(const sdk::Node& node, Views views);
  void sum(const sdk::Node& node, Views views);
  void call_sum(const sdk::Node& node, SumShape shape, View out, View a, View b);
  void copy(const Box& box, const View& out, const View& in);
  /// Room for `copies` boxes, one after another.
  View temporary(uint32_t type, const Box& box, int64_t copies);
  /// `term` itself, or a copy of it that is in whole vectors.
  View in_vectors(const sdk::Node& node, const View& term);

  Writer& writer_;
  Tile tile_;
};

}  // namespace nnrun::cpu
