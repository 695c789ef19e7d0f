#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "data/diagnostics.hpp"
#include "data/matrix.hpp"
#include "data/raw_columns.hpp"
#include "data/schema.hpp"
#include "data/settings.hpp"

namespace nnrun {

/// The rows that a model is asked about: one for each row of the file. For a sequential model
/// every member holds them sequence after sequence, with the steps that bridge short gaps,
/// and then the rows that lack an input.
struct Query {
  std::size_t rows = 0;
  Matrix inputs;                    ///< Scaled, rows x `Schema::input_width()`
  std::vector<bool> answerable;     ///< False for a row that lacks an input; its inputs are finite
  std::vector<TextColumn> time;     ///< The schema's time and sequence columns that the file has
  std::vector<Sequence> sequences;  ///< They cover the answerable rows. Only for a sequential model
  /// The measured targets of a sequential regression: scaled, rows x targets. NaN marks an empty
  /// cell, and fills the columns that the file lacks and the steps that aren't measured.
  Matrix targets;
  std::vector<std::string> absent_targets;  ///< The names of those columns
  /// The rows to print: all, in the file's order, or with `SequenceRule::one_answer` the last
  /// with inputs of each sequence.
  std::vector<std::size_t> output_rows;
  Diagnostics diagnostics;
};

/// Reads a table for a trained model. Columns are found by name, in any order. Only the targets of
/// each sequence's first `measured_steps` matter; later cells may hold anything.
void read_query(Query& query, const Schema& schema, Precision precision, RowReader& rows,
                const Renames& renames, DateOrder date_order, std::size_t measured_steps);

}  // namespace nnrun
