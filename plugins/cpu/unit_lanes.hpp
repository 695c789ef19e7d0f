#pragma once

#include <map>
#include <set>

#include "cpu/writer.hpp"

namespace nnrun::cpu {

/// The values of a row group that have a row's units in their lanes, and one row after another.
/// Sums across the rows want their terms that way, so layers of whole patches are never turned.
class UnitLanes {
 public:
  /// `start` gets the steps that must run before a share's first tile.
  UnitLanes(const std::vector<sdk::Node>& body, int row_axis, const Context& context,
            Writer& start);

  bool holds(int32_t buffer) const { return buffers_.contains(buffer); }

  /// Returns false unless the node is a map or a layer's product into such a value. The other nodes
  /// are for `RowTile`, which copies what doesn't suit it.
  bool write(Writer& writer, const sdk::Node& node, int64_t rows, Views views) const;

 private:
  void write_product(Writer& writer, const sdk::Node& node, int64_t rows, const Views& views) const;

  std::set<int32_t> buffers_;
  std::map<int, View> weights_;  ///< Of the products that run here, by their index.
};

}  // namespace nnrun::cpu
