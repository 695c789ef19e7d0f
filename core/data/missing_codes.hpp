#pragma once

#include <span>
#include <vector>

#include "data/statistics.hpp"
#include "data/table.hpp"

// Numbers such as -9999 that loggers write in place of a measurement.
namespace nnrun {

/// For each column, the values that stand for a missing one.
using ColumnCodes = std::vector<std::vector<double>>;

/// Those that `data.missing_codes` lists.
ColumnCodes listed_codes(const RawColumns& columns, const MissingCodes& listed);

struct FoundCodes {
  ColumnCodes of_training, all;
};

/// The values that look like codes, and lie far from the other training values of their column.
/// `whole` sums up all rows.
FoundCodes find_codes(const RawColumns& columns, std::span<const Part> parts,
                      std::span<const ColumnSummary> whole);

/// The same for values that training never saw, against its `ranges`.
ColumnCodes find_new_codes(const RawColumns& columns, std::span<const ColumnSummary> whole,
                           std::span<const Limits> ranges);

/// Whether one value alone shows that it is such a code.
bool is_new_code(double value, Limits range);

/// Makes those cells missing. False if there are no codes.
bool blank_codes(RawColumns& columns, const ColumnCodes& codes);

/// Says which were found.
void report_codes(const RawColumns& columns, const ColumnCodes& codes, Diagnostics& diagnostics);

}  // namespace nnrun
