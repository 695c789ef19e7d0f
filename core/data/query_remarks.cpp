#include "data/query_remarks.hpp"

#include "base/error.hpp"
#include "data/cells.hpp"
#include "data/missing_cells.hpp"

namespace nnrun {

std::string describe_far_values(const InputColumn& input, const Tally& values) {
  const std::string what =
      fmt::format("far outside the training range, {} to {}", input.low, input.high);
  return fmt::format("column {}: {}", in_quotes(input.name), values.describe("value", what));
}

std::string describe_short_sequences(const Tally& sequences, std::size_t warmup) {
  return fmt::format("{}: the model needs {} to warm up before its first",
                     sequences.describe("sequence", "too short for any prediction"),
                     counted(warmup, "step"));
}

void report_incomplete_rows(const Schema& schema, const Tally& rows, Diagnostics& diagnostics) {
  if (schema.fills_missing()) return report_missing_inputs({.tally = rows}, diagnostics);
  if (!rows) return;
  const bool refuses = schema.missing == MissingRule::error;
  const std::string text =
      fmt::format("{}, since the model was trained with data.missing = \"{}\"",
                  rows.describe("row", "with a missing input left without a prediction"),
                  refuses ? "error" : "drop");
  if (refuses) throw InputError("{}", text);
  diagnostics.warnings.push_back(text + (schema.sequences ? "; each ends a sequence" : ""));
}

}  // namespace nnrun
