#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "data/diagnostics.hpp"
#include "data/matrix.hpp"
#include "data/raw_columns.hpp"
#include "data/schema.hpp"
#include "data/settings.hpp"

namespace nnrun {

/// Some rows that a model is asked about: one for each row of the file. For a sequential model
/// every member holds them sequence after sequence, with the steps that bridge short gaps,
/// and then the rows that lack an input.
struct Query {
  std::size_t rows = 0;
  Matrix inputs;                   ///< Scaled, rows x `Schema::stored_width()`
  std::vector<bool> is_predicted;  ///< False for a row that lacks an input; its inputs are finite
  std::vector<TextColumn> time;    ///< The schema's time and sequence columns that the file has
  std::vector<Sequence>
      sequences;  ///< They cover the rows with a prediction. Only for a sequential model
  /// The measured targets of a sequential regression: scaled, rows x targets. NaN marks an empty
  /// cell, and fills the columns that the file lacks and the steps that aren't measured.
  Matrix targets;
  std::vector<std::string> absent_targets;  ///< The names of those columns
  /// The rows to print: all, in the file's order, or with `SequenceRule::one_prediction` the last
  /// with inputs of each sequence.
  std::vector<std::size_t> output_rows;
};

/// All the rows that a model is asked about. They have been checked, so taking them refuses none.
struct QueryRows {
  std::size_t count = 0;
  std::function<Query(Sequence rows)> take;
  /// If not, as with sequences, `take` serves once and gives them all.
  bool is_divisible = false;
  Diagnostics diagnostics;

  static QueryRows whole(Query query);
  Query all() const { return take({0, count}); }
};

struct QueryOptions {
  Precision precision = Precision::f64;
  /// Only the targets of so many steps of each sequence matter; later cells may hold anything.
  std::size_t measured_steps = SIZE_MAX;
  SpillFile* spill = nullptr;  ///< For many independent rows, which it outlives
};

/// Reads a table for a trained model. Columns are found by name, in any order.
QueryRows read_query(const Schema& schema, RowReader& given, const Renames& renames,
                     DateOrder date_order, QueryOptions options, Diagnostics& diagnostics);

}  // namespace nnrun
