#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "data/split.hpp"
#include "data/table.hpp"

namespace nnrun {

/// How the rows of `data.train` may be held out, for a split or for folds.
struct SplitPlan {
  SplitRule rule = SplitRule::random;  ///< Never automatic
  std::vector<SplitUnit> units;
  std::vector<std::uint32_t> unit_of_row;
  const char* noun = "row";  ///< Of a unit

  SplitOrder order() const {
    return rule == SplitRule::time ? SplitOrder::latest : SplitOrder::random;
  }
};

/// `timeline` is null unless the job `needs_timeline`. `originals` gives those of `find_originals`.
/// Asking for the rule that "auto" stood for gives the same plan.
SplitPlan plan_split(const Table& table, const Timeline* timeline, const DataSettings& settings,
                     const std::function<std::span<const std::uint32_t>()>& originals);

struct Folds {
  std::size_t count = 0;
  std::vector<std::uint8_t> of_row;  ///< `count` for a row that is in none
};

/// Deals the units of the training rows into at most `wanted` folds, which by time are blocks. One
/// fold is a plain validation split. Of a table too large to keep all their predictions, the folds
/// take only a part.
Folds deal_folds(const Table& table, SplitPlan plan, std::span<const Part> parts,
                 std::size_t wanted, std::uint64_t seed);

bool needs_timeline(const Table& table, const DataSettings& settings);

}  // namespace nnrun
