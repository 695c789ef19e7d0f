#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace nnrun {

/// Rows that never part: a row and its copies, the rows of one time, a sequence or a group.
struct SplitUnit {
  std::uint32_t rows = 0;     ///< That are scored
  std::uint32_t stratum = 0;  ///< Its class
};

enum class SplitOrder {
  /// Each share takes one unit at random from every run of so many in a stratum. So shares are all
  /// but exact, and units that are appended move no other.
  random,
  /// The units are in the order of time, and the first share takes the latest.
  latest
};

/// For each unit, the index of the share that takes it, or `shares.size()` if none does. Shares are
/// fractions of the whole: {0.15, 0.15} leaves 70% to train on, and five of 0.2 are folds. A share
/// depends on none that follows it. Each gets a unit, as long as another is left.
std::vector<std::uint8_t> split_units(std::span<const SplitUnit> units,
                                      std::span<const double> shares, SplitOrder order,
                                      std::uint64_t seed);

}  // namespace nnrun
