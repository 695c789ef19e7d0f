#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/schedule/tiling.hpp"
#include "sdk/plan.hpp"

namespace nnrun::gpu {

/// A stage of a tiled GEMM in shared memory: for each k a line of a, and then for each a line of b.
struct TileStage {
  explicit TileStage(const Tile& tile)
      : line{tile.rows + 4, tile.columns + 4},
        start{0, tile.depth * line[0]},
        size(tile.depth * (line[0] + line[1])) {}

  std::array<int64_t, 2> line, start;
  int64_t size;
};

/// Where a thread of a tiled GEMM works.
struct TileWorker {
  Expr number;                 ///< Within its slice
  Expr first_term;             ///< Of its slice
  std::array<Expr, 2> corner;  ///< The tile's first row and column
  Expr stages;                 ///< Its slice's
};

/// Brings a thread's share of one operand's tile into a stage. Results that depend on places past
/// an edge are dropped. Terms past a block's end are padded so that their products are -0, which
/// changes no sum.
class TileLoader {
 public:
  TileLoader(Code& code, const sdk::Group& group, const Tiling& tiling, TileWorker worker,
             int input);

  /// Through registers, in two parts.
  void fetch(const Expr& step);
  void deposit(const Expr& stage);
  /// In the background.
  void copy(const Expr& step, const Expr& stage);

 private:
  struct Piece {
    Expr across, deep;
  };

  void prepare_copies();
  Piece piece_of(const Expr& share);
  /// The first term of a step, and the end of the terms that it may take.
  std::array<Expr, 2> terms_of(const Expr& step);
  void copy_shares(const Expr& source, const Expr& tile, const Expr& term, const Expr& end,
                   bool has_edge);
  void pad(const Expr& place);

  Code& code_;
  const Node& sum_;
  const Operand& operand_;
  const Tile& tile_;
  TileStage stage_;
  TileWorker worker_;
  int input_, axis_;
  int64_t side_, extent_, width_, shares_;
  bool along_k_;
  bool is_ragged_;  ///< Some step has terms past a block's end.
  Expr fetched_;

  int64_t in_line_ = 0, run_ = 0;  ///< Copies in a line, and those that the workers make at once
  Expr first_deep_, own_source_, own_place_, is_at_edge_, left_;
};

}  // namespace nnrun::gpu
