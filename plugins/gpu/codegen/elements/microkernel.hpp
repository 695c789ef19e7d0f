#pragma once

#include "gpu/codegen/elements/tile_loader.hpp"

namespace nnrun::gpu {

/// A worker's chains in a tiled GEMM: in registers, in runs of adjacent rows and columns.
class Microkernel {
 public:
  Microkernel(Code& code, const Tile& tile, Scalar scalar, const Expr& worker);

  int64_t count() const { return int64_t{tile_.own_rows} * tile_.own_columns; }
  const Expr& chains() const { return chains_; }
  /// Chains and b's terms both lie in aligned runs of registers. With neighbouring columns swapped,
  /// an fma finds the two in different banks. This is 1 if they are.
  int swap() const { return chains_.scalar() == Scalar::f32 && tile_.column_run() > 1 ? 1 : 0; }
  /// The runs of a worker's rows lie this far apart.
  int64_t rows_in_pass() const { return down_ * tile_.row_run(); }
  /// Where one of its rows lies in a pass, and one of its columns in the tile.
  Expr row_in_pass(const Expr& row) const { return own_row_ + row % tile_.row_run(); }
  Expr column_in_tile(const Expr& column) const;

  /// Turns to the first stage.
  void start(const Expr& stages);
  void move_by(const Expr& stages);
  /// A step adds a stage's terms to the chains. Its end belongs after the move to the next stage
  /// and a barrier, where it hides the wait for that stage's first terms.
  void begin_step(int64_t unroll);
  void end_step();

 private:
  void read(const Expr& deep);
  void multiply(const Expr& next_deep);
  void multiply_on_tensor_cores();

  Code& code_;
  const Tile& tile_;
  TileStage stage_;
  int64_t down_, across_;  ///< The workers of a slice
  Expr worker_, own_row_, own_column_, chains_;
  Expr a_tile_, b_tile_, next_a_, next_b_;
};

}  // namespace nnrun::gpu
