#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "data/collect.hpp"
#include "data/partition.hpp"

namespace nnrun {

/// Where each raw row goes.
struct Arrangement {
  std::vector<Part> parts;
  std::vector<std::uint32_t> places;  ///< Within the row's split
  std::array<std::size_t, 3> sizes{};
  /// Of a sequential job:
  std::array<std::vector<Sequence>, 3> sequences;
  std::optional<SequenceRule> rule;
};

/// Finds the sequences where the job needs them, and splits the rows.
Arrangement arrange_rows(RawData& data, Job& job, Remarks& remarks);

}  // namespace nnrun
