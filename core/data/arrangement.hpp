#pragma once

#include <array>
#include <vector>

#include "data/table.hpp"

namespace nnrun {

/// A step of a sequence that takes the inputs of a row which has its own place elsewhere. It is
/// neither learned nor scored.
struct Repeat {
  std::uint32_t place, row;
  bool feeds_back;  ///< It has the row's targets too
};

/// Where each of a table's rows goes.
struct Arrangement {
  std::vector<Part> parts;
  std::vector<std::uint32_t> places;  ///< Within the row's split
  std::array<std::size_t, 3> sizes{};

  /// Of a sequential job:
  std::array<std::vector<Sequence>, 3> sequences;
  /// The steps that bridge short gaps, and the context of held-out rows: as much of their past and
  /// future as the network would see in `predict`.
  std::array<std::vector<Repeat>, 3> repeats;
  bool validation_has_context = false;

  std::size_t size() const { return sizes[0] + sizes[1] + sizes[2]; }
  /// The table's row at each place of a split.
  std::vector<std::uint32_t> rows_of(Part part) const;
};

/// Leaves out the rows that are of no use. Without a `timeline` there are no sequences.
Arrangement arrange_rows(const Table& table, std::vector<Part> parts, const Timeline* timeline,
                         const DataSettings& settings, Diagnostics& diagnostics);

}  // namespace nnrun
