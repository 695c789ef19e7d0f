#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/spill_file.hpp"
#include "data/raw_columns.hpp"

namespace nnrun {

/// Columns that are only to be printed again, kept in batches of rows that may be spilled.
class TextRows {
 public:
  /// `spill` may be null, and else outlives this.
  TextRows(NamedColumns columns, SpillFile* spill)
      : columns_(std::move(columns)), spill_(spill), latest_(columns_.size()) {}

  bool has_columns() const { return !columns_.empty(); }
  /// The reader's current row.
  void add(RowReader& reader);
  std::vector<TextColumn> take(Sequence rows) const;

 private:
  using Cells = std::vector<std::vector<std::string>>;  ///< By column
  struct Batch {
    std::size_t size;
    std::optional<std::uint64_t> spilled_at;
    std::string bytes;  ///< Unless they are spilled
  };

  Cells cells_of(std::size_t batch) const;

  NamedColumns columns_;
  SpillFile* spill_;
  std::vector<Batch> batches_;
  Cells latest_;
};

}  // namespace nnrun
