#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

namespace nnrun {

/// The places of the `count` largest, ascending. NaN is the largest of all, and ties go to the
/// first.
inline std::vector<size_t> worst_of(std::span<const double> faults, size_t count) {
  std::vector<size_t> places(faults.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater(), [&](size_t place) {
    return std::isnan(faults[place]) ? HUGE_VAL : faults[place];
  });
  places.resize(std::min(places.size(), count));
  std::ranges::sort(places);
  return places;
}

}  // namespace nnrun
