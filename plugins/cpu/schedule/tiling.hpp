#pragma once

#include <vector>

#include "cpu/runtime/step.hpp"
#include "sdk/tree.hpp"

namespace nnrun::cpu {

inline int64_t round_up(int64_t count, int64_t unit) { return sdk::divide_up(count, unit) * unit; }

/// The size of the pieces when `count` is cut into `pieces` as evenly as whole units allow.
inline int64_t piece_size(int64_t count, int64_t pieces, int64_t unit) {
  return std::min(count, round_up(sdk::divide_up(count, pieces), unit));
}

inline int64_t vector_lanes(const Target& target, uint32_t type) {
  return type == NNRUN_F64 ? target.lanes_of_64_bits : target.lanes_of_32_bits;
}

/// Numbers the tiles of a space.
class Tiling {
 public:
  Tiling(const sdk::Extents& space, const sdk::Extents& tile);

  int64_t count() const { return count_; }
  /// Moves the frame to a tile's first point.
  void locate(int64_t tile, Frame& frame) const {
    for (const Cut& cut : cuts_) {
      frame.index[cut.axis] = tile % cut.pieces * cut.size;
      tile /= cut.pieces;
    }
  }

 private:
  struct Cut {
    int axis;
    int64_t size;
    int64_t pieces;
  };
  std::vector<Cut> cuts_;
  int64_t count_ = 1;
};

}  // namespace nnrun::cpu
