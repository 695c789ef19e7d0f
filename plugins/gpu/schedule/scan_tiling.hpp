#pragma once

#include <optional>
#include <span>

#include "gpu/codegen/view.hpp"
#include "gpu/layout.hpp"
#include "gpu/schedule/cost_model.hpp"

// A scan is a recurrence over `width` units, for many rows. A step is maps, then products of whole
// vectors with square weights that never change, then maps again. Only through those products does
// one unit see another. A work-group takes some units of some rows through all steps.
namespace nnrun::gpu {

struct ScanTiling {
  std::span<const sdk::Node> before, products, after;  ///< The loop's body
  std::vector<View> vectors;                           ///< Those that the products take
  int64_t width = 0;

  int rows = 1, units = 4;          ///< Of a work-group
  int parts = 1;                    ///< The work-groups of a team, which share their rows' units
  int64_t tiles = 1;                ///< Of rows, in all loops around
  int64_t teams = 1;                ///< Each takes tile after tile
  int own_rows = 1, own_units = 1;  ///< A thread's chains
  bool holds_weights = false;       ///< In registers, and not in shared memory
  int threads = 0;
  int first_worker = 0;  ///< Past the threads that have points, where there is room
  int64_t shared_bytes = 0;
  double time = 0;

  /// The chains that one unit of one row needs in a step.
  int64_t chains() const { return std::ssize(products) * products.front().blocks(); }
  /// The threads that run chains.
  int64_t workers() const { return chains() * (rows / own_rows) * (units / own_units); }
  int64_t padded_width() const { return sdk::divide_up(width, 4) * 4; }
  /// In shared memory. A worker reads one quad past its last.
  int64_t line() const { return padded_line(padded_width() + 4); }
  /// The elements that a team passes around in a step.
  int64_t exchanged() const { return std::ssize(vectors) * rows * padded_width(); }
};

/// The vector of a product, as a value with an element for each unit.
View vector_of(const sdk::Node& product);

/// None if the loop is no scan, or the device has no room for it. It stands directly in the loop
/// over rows, and `lockstep` has the counts of all independent loops around it.
std::optional<ScanTiling> choose_scan_tiling(const sdk::Node& loop, const sdk::Extents& lockstep,
                                             const Target& target);

}  // namespace nnrun::gpu
