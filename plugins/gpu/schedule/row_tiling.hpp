#pragma once

#include <optional>
#include <span>

#include "gpu/codegen/shared_layout.hpp"
#include "gpu/schedule/cost_model.hpp"

// A work-group takes a tile of rows through all nodes of a loop over rows. What passes between them
// stays in shared memory, and the weights of one GEMM after another stream through a ring of stages
// there.
namespace nnrun::gpu {

/// A work-group's part, as a plan in which m counts its rows. A GEMM is a group of its own, and
/// writes the results of its blocks one after another.
struct RowTilePlan {
  sdk::Plan plan;
  int first_shared = 0;  ///< The buffers from here on lie in shared memory.
};

/// Whether a node of a row is a product whose weights are worth streaming.
bool is_streamed_gemm(const sdk::Node& node);

/// `outlives` tells the buffers that are used after the loop. With `is_frugal`, a value that global
/// memory has too leaves shared memory once the last sum has read it.
RowTilePlan plan_row_tile(std::span<const sdk::Node> nodes, const std::vector<sdk::Buffer>& buffers,
                          const std::vector<bool>& outlives, int rows, bool is_frugal);

/// How a GEMM's weights get from global memory to a stage, line by line.
struct WeightLines {
  WeightLines(const sdk::Node& gemm, const sdk::Buffer& weights);

  bool run_along_k;
  int64_t stride, line_stride;  ///< In global memory
  bool is_aligned;              ///< If not, they are copied element by element.
};

struct StreamedGemm {
  WeightLines lines;
  int own_rows = 1, own_columns = 1;  ///< A worker's chains
  int across = 1;                     ///< The workers side by side
  int depth = 4;                      ///< The terms in a stage
  int64_t stages_in_pass = 1;         ///< A pass takes `columns` through all terms.
  int64_t passes = 1;
  double time = 0;

  /// Lines of whole rows of banks need no padding, which slows copies, if their quads are permuted.
  bool is_swizzled() const {
    return lines.is_aligned && lines.run_along_k && depth >= 32 && across % 8 == 0;
  }
  int columns() const { return across * own_columns; }
  int64_t line() const;
  int64_t stage_count() const { return line() * (lines.run_along_k ? columns() : depth); }
};

struct RowTiling : RowTilePlan {
  int rows = 1;
  int threads = 0;
  int fetchers = 0;                 ///< The last of the threads
  std::vector<StreamedGemm> gemms;  ///< In the plan's order
  int stages = 2;
  int64_t stage_bytes = 0;
  SharedLayout layout;  ///< The ring comes after it.
  int64_t work_groups = 1;
  double time = 0;
};

/// For a loop's nodes up to its sums across rows. `lockstep` has the counts of the loop and of the
/// independent loops around it.
std::optional<RowTiling> choose_row_tiling(std::span<const sdk::Node> nodes,
                                           const std::vector<sdk::Buffer>& buffers,
                                           const std::vector<bool>& outlives,
                                           const sdk::Extents& lockstep, const Target& target);

}  // namespace nnrun::gpu
