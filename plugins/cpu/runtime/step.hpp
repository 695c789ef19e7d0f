#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "cpu/kernels/kernels.hpp"
#include "nnrun/abi.h"

// A prepared program is lists of steps, each a kernel with its shape and addresses worked out.
namespace nnrun::cpu {

// Axes beside the ABI's.
inline constexpr int slab_axis = NNRUN_AXIS_COUNT;        ///< The first row of a slab of a tile.
inline constexpr int strip_axis = slab_axis + 1;          ///< That of a strip of the slab.
inline constexpr int panel_axis = strip_axis + 1;         ///< The number of a panel of the slab.
inline constexpr int tile_row_axis = panel_axis + 1;      ///< A row within a row group's tile.
inline constexpr int lane_step_axis = tile_row_axis + 1;  ///< The first lane that is being packed.
inline constexpr int arena_axis = lane_step_axis + 1;  ///< The address of the thread's own memory.

using Indices = std::array<int64_t, arena_axis + 1>;

/// Where a thread is in the program.
struct Frame {
  Indices index{};
  uint64_t first = 0;  ///< With `end`, the range of the ranged loop.
  uint64_t end = 0;
  Terms rows;  ///< The tile's rows as terms of the sums across them.
};

using Step = std::function<void(Frame&)>;
using Steps = std::vector<Step>;

inline void run_steps(const Steps& steps, Frame& frame) {
  for (const Step& step : steps) step(frame);
}

/// The addresses of one allocation.
struct Block {
  uint64_t first = 0, end = 0;

  bool operator==(const Block&) const = default;
};

/// An operand in memory, as a tile sees it.
struct View {
  uint32_t type = NNRUN_F32;
  int64_t element_bytes = 0;
  uint64_t origin = 0;  ///< An address, or bytes into the arena.
  Block block;
  bool in_arena = false;
  bool is_padded = false;  ///< Its rows end in whole vectors.
  Indices stride{};        ///< From tile to tile, along the frame's axes.
  Strides tile;            ///< Within one.
  int64_t ahead = 0;       ///< If not 0, the elements this far on are needed soon.

  /// Whether it names memory: an unused operand doesn't, nor does the pattern of an iota.
  bool is_used() const { return element_bytes > 1; }
  /// Returns the stride along `axis`, and leaves the stepping to the caller.
  int64_t take(int axis) { return std::exchange(stride[axis], 0); }
  /// The same view, with a whole axis as the rows of its tile.
  View rows_along(int axis) const;

  bool operator==(const View&) const = default;
};

/// Finds the first element of a view's tile. It is small, since steps share the cache with data.
class Address {
 public:
  explicit Address(const View& view);

  std::byte* operator()(const Frame& frame) const {
    uint64_t address = origin_ + (in_arena_ ? frame.index[arena_axis] : 0);
    for (const Term& term : terms_) address += term.bytes * frame.index[term.axis];
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  bool operator==(const Address&) const = default;

 private:
  struct Term {
    uint64_t bytes;
    int axis;

    bool operator==(const Term&) const = default;
  };

  uint64_t origin_;
  bool in_arena_;
  std::vector<Term> terms_;
};

}  // namespace nnrun::cpu
