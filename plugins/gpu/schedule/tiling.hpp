#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "gpu/schedule/cost_model.hpp"

// Picks how a group that starts with a sum is spread over threads.
namespace nnrun::gpu {

/// The shape of a work-group's part in a tiled GEMM.
struct Tile {
  int rows, columns, depth;
  int own_rows, own_columns;
  bool on_tensor_cores = false;

  int workers() const { return rows / own_rows * (columns / own_columns); }
  int patch() const { return std::min(columns / own_columns, on_tensor_cores ? 4 : 8); }
  int row_run() const { return std::min(own_rows, on_tensor_cores ? 2 : 4); }
  int column_run() const { return std::min(own_columns, 4); }
  /// The results that pass through shared memory at once.
  int pass() const { return rows / own_rows * row_run() * columns; }
};

std::span<const Tile> all_tiles();

/// How the threads read an operand's tile from global memory.
struct TileRead {
  bool along_k =
      false;      ///< Whether neighbouring terms lie closer than neighbouring rows or columns
  int width = 1;  ///< The elements in one instruction
};

struct Tiling {
  std::optional<Tile> tile;       ///< Without one, it is a direct sum.
  int row_axis = 0;               ///< With a tile: a steps along it, and b doesn't.
  int column_axis = 0;            ///< And the other way round.
  bool lower = false;             ///< With a tile: those above the diagonal are left out.
  int64_t tiles = 1;              ///< With a tile: in one matrix of results.
  std::array<TileRead, 2> reads;  ///< With a tile: of a and b
  /// Without a tile: the input, if any, that is staged in shared memory.
  std::optional<int> staged_input;
  /// With a tile or a staged input. Two are filled through registers, and more by copies in the
  /// background.
  int stages = 2;
  bool holds_tree = false;  ///< With a tile: the blocks' pending results stay in registers.
  /// Otherwise, if they are in shared memory, the byte at which they start.
  std::optional<int64_t> shared_tree;
  int threads = 0;
  int slices = 1;
  int64_t steps = 0;      ///< With a tile: of `depth` terms, in a slice.
  double busy_share = 1;  ///< With a tile: of all slices' steps, those that have terms
  int64_t work_groups = 1;
  int64_t shared_bytes = 0;
  int resident = 1;
  cost::Time time;

  bool is_copied() const { return stages > 2; }
};

/// Whether a sum can take this input four terms at a time.
bool reads_in_quads(const sdk::Node& sum, int input);

Tiling choose_tiling(const sdk::Group& group, const Target& target);

/// Of a wave's groups of elements, in one launch.
double elements_time(const sdk::Stage& wave, const Target& target);

/// The device with the size of work-group that suits a wave's sums. Its groups share that size, so
/// that they can share a launch.
Target sized_for(const sdk::Stage& wave, const Target& target);

}  // namespace nnrun::gpu
