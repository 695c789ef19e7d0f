#include "data/split.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nnrun/math.h"

namespace nnrun {
namespace {

using Takers = std::vector<std::uint8_t>;

/// Picks one from each run of 1 / `share` candidates, as they come.
class Picker {
 public:
  /// With `spares_first`, the first candidate is never picked, so that a rare class still trains.
  Picker(double share, std::int32_t key, bool spares_first)
      : share_(share), key_(key), first_(spares_first ? 1 : 0) {}

  bool picks_next() {
    while (rank_ >= end_) start_run();
    return rank_++ == pick_;
  }

 private:
  void start_run() {
    const std::uint64_t start = std::max(end_, first_);
    end_ = static_cast<std::uint64_t>(std::min(std::floor(++runs_ / share_ + 0.5), 0x1p60));
    const auto bits = static_cast<std::uint32_t>(nnrun_random(key_, runs_, 0));
    pick_ = start < end_ ? start + bits % (end_ - start) : UINT64_MAX;
  }

  double share_;
  std::int32_t key_, runs_ = 0;
  std::uint64_t first_, rank_ = 0, end_ = 0, pick_ = 0;
};

/// `share` is a fraction of the units that are still `free`.
void take_at_random(std::span<const SplitUnit> units, double share, bool leaves_some,
                    std::int32_t key, std::uint8_t taker, std::uint8_t free, Takers& takers) {
  std::vector<Picker> pickers;
  std::size_t candidates = 0, taken = 0, last = 0;
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    if (takers[unit] != free || units[unit].rows == 0) continue;
    while (pickers.size() <= units[unit].stratum) {
      const auto stratum = static_cast<std::int32_t>(pickers.size());
      pickers.emplace_back(share, nnrun_random(key, taker, stratum), leaves_some);
    }
    ++candidates;
    last = unit;
    if (!pickers[units[unit].stratum].picks_next()) continue;
    takers[unit] = taker;
    ++taken;
  }
  if (taken == 0 && candidates > 1) takers[last] = taker;
}

/// Takes the units before `end` that come nearest to `wanted` rows, and returns their start. One
/// without rows goes with the next that has some.
std::size_t take_latest(std::span<const SplitUnit> units, std::size_t end, double wanted,
                        bool leaves_some, std::uint8_t taker, Takers& takers) {
  const auto has_rows = [](const SplitUnit& unit) { return unit.rows > 0; };
  const std::size_t first = std::ranges::find_if(units, has_rows) - units.begin();
  std::size_t start = end;
  double taken = 0;
  while (start > (leaves_some ? first + 1 : 0)) {
    const double rows = units[start - 1].rows;
    if (leaves_some && rows > 0 && taken > 0 && taken + rows / 2 > wanted) break;
    taken += rows;
    --start;
  }
  if (taken == 0) return end;
  std::ranges::fill(std::span(takers).first(end).subspan(start), taker);
  return start;
}

}  // namespace

Takers split_units(std::span<const SplitUnit> units, std::span<const double> shares,
                   SplitOrder order, std::uint64_t seed) {
  constexpr std::int32_t purpose = 0x53504C54;  // "SPLT": no other use of a seed draws these.
  constexpr double rounding = 1e-9;
  const std::int32_t key =
      nnrun_random(static_cast<std::int32_t>(seed), static_cast<std::int32_t>(seed >> 32), purpose);
  const auto free = static_cast<std::uint8_t>(shares.size());
  const bool leaves_some = std::accumulate(shares.begin(), shares.end(), rounding) < 1;
  double rows = 0, left = 1;
  for (const SplitUnit& unit : units) rows += unit.rows;

  Takers takers(units.size(), free);
  std::size_t end = units.size();
  for (std::uint8_t taker = 0; taker < free; left -= shares[taker++]) {
    if (shares[taker] == 0) continue;
    const bool takes_all = shares[taker] + rounding >= left;
    if (order == SplitOrder::latest) {
      end = take_latest(units, end, shares[taker] * rows, !takes_all, taker, takers);
    } else {
      take_at_random(units, takes_all ? 1 : shares[taker] / left, leaves_some, key, taker, free,
                     takers);
    }
  }
  return takers;
}

}  // namespace nnrun
