#pragma once

#include <vector>

#include "data/table.hpp"
#include "data/tally.hpp"

namespace nnrun {

/// The usable rows that lack an input's number.
struct IncompleteRows {
  std::vector<bool> marks;  ///< Empty if there is none
  Tally tally;
};

IncompleteRows incomplete_rows(const RawColumns& inputs, const Steps& steps,
                               const RowPlaces& places);

/// Within a sequence, a missing number takes the last one, for up to `max_hole` steps. Nothing is
/// taken from later rows, which a forecast or a stream wouldn't have.
void bridge_holes(RawColumns& inputs, const Timeline& timeline, std::size_t max_hole,
                  const RowPlaces& places, const Steps& steps, Diagnostics& diagnostics);

inline bool is_empty_label(std::string_view word) { return word.empty(); }

/// Which rows have any target. For classes, the words that `is_missing_label` are none.
std::vector<bool> rows_with_targets(const Table& table, bool (*is_missing_label)(std::string_view));

/// Applies `data.missing` "drop" or "error".
void drop_incomplete_rows(Table& table, const DataSettings& settings, Diagnostics& diagnostics);

/// Counts the cells that are missing, and says what became of them.
void report_missing_targets(const Table& table, const DataSettings& settings,
                            Diagnostics& diagnostics);
void report_missing_inputs(const IncompleteRows& rows, Diagnostics& diagnostics);

}  // namespace nnrun
