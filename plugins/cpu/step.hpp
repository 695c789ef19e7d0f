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

/// Two axes beside the ABI's: the first row of a strip of a tile, and the address of the running
/// thread's own memory.
inline constexpr int strip_axis = NNRUN_AXIS_COUNT;
inline constexpr int arena_axis = strip_axis + 1;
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

/// An operand in memory, as a tile sees it.
struct View {
  uint32_t type = NNRUN_F32;
  int64_t element_bytes = 0;
  uint64_t origin = 0;  ///< An address, or bytes into the arena.
  bool in_arena = false;
  bool is_padded = false;  ///< Its rows end in whole vectors.
  Indices stride{};        ///< From tile to tile, along the frame's axes.
  Strides tile;            ///< Within one.

  /// Returns the stride along `axis`, and leaves the stepping to the caller.
  int64_t take(int axis) { return std::exchange(stride[axis], 0); }
  /// The same view, with a whole axis as the rows of its tile.
  View rows_along(int axis) const;

  bool operator==(const View&) const = default;
};

/// Finds the first element of a view's tile.
class Address {
 public:
  explicit Address(const View& view);

  std::byte* operator()(const Frame& frame) const {
    uint64_t address = origin_ + first_[0].at(frame) + first_[1].at(frame);
    for (const Term& term : others_) address += term.at(frame);
    return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  struct Term {
    uint64_t bytes = 0;
    int axis = 0;
    uint64_t at(const Frame& frame) const { return bytes * frame.index[axis]; }
  };

  uint64_t origin_;
  std::array<Term, 2> first_;  ///< Few views have more.
  std::vector<Term> others_;
};

}  // namespace nnrun::cpu
