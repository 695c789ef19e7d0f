#pragma once

#include <set>

#include "cpu/codegen/unit_tile.hpp"

namespace nnrun::cpu {

/// Which private buffers of a row group are row-major, and the weights that products into those
/// need packed. The others have each of their elements for all rows, then the next.
class RowValues {
 public:
  /// `start` gets the steps that must run before a share's first tile.
  RowValues(const sdk::Group& group, int row_axis, const Context& context, Writer& start);

  bool is_row_major(int32_t buffer) const { return row_major_.contains(buffer); }
  /// Whether a node is for `UnitTile` to try.
  bool has_units_in_lanes(const sdk::Node& node) const;
  /// The elements from one row of a row-major buffer to the next.
  int64_t pitch(int32_t buffer) const;
  const PackedWeights& weights() const { return weights_; }

 private:
  void choose_for_plain_layers(const sdk::Group& group);
  void pack_weights(const sdk::Group& group, int row_axis, Writer& start);

  const Context& context_;
  bool is_all_row_major_;
  std::set<int32_t> row_major_;
  PackedWeights weights_;
};

}  // namespace nnrun::cpu
