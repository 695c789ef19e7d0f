#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/reader.hpp"
#include "io/readers/record_batch.hpp"

namespace nnrun {

/// A stray quote pairs up with the next one, and the rows between them become one cell. This gives
/// those rows back.
class SwallowedRows {
 public:
  /// True if a cell of `record` is such rows: each of its lines fills the table's width, and has
  /// numbers where the table does. A note of several lines doesn't.
  bool take_from(const Record& record, char delimiter, std::span<const FileColumn> columns);
  bool empty() const { return taken_ == cells_.size(); }
  /// The cells last until the next `take_from`.
  bool next(Record& record);

 private:
  bool cut_into_rows(const Record& record, std::size_t column, char delimiter);
  bool fit(std::span<const FileColumn> columns) const;

  std::string text_;
  std::vector<std::string_view> cells_;
  std::vector<double> unparsed_;
  std::size_t taken_ = 0, line_ = 0;
};

}  // namespace nnrun
