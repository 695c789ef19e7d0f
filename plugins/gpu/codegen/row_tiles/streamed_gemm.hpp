#pragma once

#include "gpu/codegen/expressions.hpp"
#include "gpu/schedule/row_tiling.hpp"

namespace nnrun::gpu {

/// The GEMMs of a row tile. Their weights pass through a ring of stages, a few turns ahead of their
/// use, whichever GEMM that is in. The last threads copy them, and run no chains.
class WeightRing {
 public:
  /// Starts to fill the stages.
  WeightRing(Code& code, const RowTiling& tiling, bool unrolls);

  /// In the plan's order. A worker leaves its chains in shared memory at the end of each block.
  void write_next_gemm();

 private:
  /// A GEMM, and its run of the turns in which the stages are filled.
  struct Stream {
    const Node& node;
    const StreamedGemm& gemm;
    int64_t first, end;
  };
  class Worker;

  Expr stage_of(const Stream& stream, const Expr& turn) const;
  void fetch(const Expr& turn, int64_t first, int64_t end);
  void fetch_from(const Stream& stream, const Expr& turn);

  Code& code_;
  const RowTiling& tiling_;
  bool unrolls_;
  std::vector<Stream> streams_;
  size_t written_ = 0;
  Expr fetches_, fetcher_;
};

}  // namespace nnrun::gpu
