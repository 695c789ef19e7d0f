#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "data/partition.hpp"
#include "data/raw_columns.hpp"

namespace nnrun {

/// One column over the training rows, missing cells aside. Sums run in the order of the rows.
struct ColumnSummary {
  std::size_t count = 0;
  double low = 0, high = 0, mean = 0;
  double deviation = 0;            ///< Of the population; only where it was asked for
  std::vector<std::string> words;  ///< Of a text column, sorted bytewise
};

std::vector<ColumnSummary> summarize(const RawColumns& columns, std::span<const Part> parts,
                                     bool with_deviation);

}  // namespace nnrun
