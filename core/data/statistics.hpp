#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "data/schema.hpp"
#include "data/table.hpp"

namespace nnrun {

/// One column over the training rows, missing cells aside. Sums run in the order of the rows.
struct ColumnSummary {
  std::size_t count = 0;
  double low = 0, high = 0, mean = 0;
  double deviation = 0;            ///< Of the population; only where it was asked for
  std::vector<std::string> words;  ///< Of a text column, sorted bytewise
};

/// Without `parts`, all rows count. `limits`, if there are any, clip each column's values first.
std::vector<ColumnSummary> summarize(const RawColumns& columns, std::span<const Part> parts,
                                     bool with_deviation, std::span<const Limits> limits = {});

/// Gives each pixel the summary of its channel, one of `count`, so that a pattern is scaled alike
/// wherever it lies.
void share_within_channels(std::span<ColumnSummary> pixels, std::size_t count);

/// The value that this share of the others lies below, rounded down. It reorders them.
inline double quantile(std::vector<double>& values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace nnrun
