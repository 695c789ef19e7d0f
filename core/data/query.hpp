#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/diagnostics.hpp"
#include "data/matrix.hpp"
#include "data/raw_columns.hpp"
#include "data/schema.hpp"
#include "data/settings.hpp"

namespace nnrun {

/// How many steps before and after a row its taps read.
struct Reach {
  std::size_t past = 0, future = 0;
};

/// The steps of one sequence that a query holds, where earlier and later queries may hold others.
struct Stretch {
  std::size_t lane = 0;    ///< The same for a sequence's stretches. Others have it only in turn
  std::size_t number = 0;  ///< The sequence's, from 1
  std::size_t steps_before = 0;  ///< Those of earlier queries
  Reach context;                 ///< The rows at its ends that only feed the taps of the others
  bool is_last = true;

  bool is_whole() const { return steps_before == 0 && is_last; }
};

/// Some rows that a model is asked about: one for each row of the file. For a sequential model
/// every member holds them sequence after sequence, with the steps that bridge short gaps,
/// and then the rows that lack an input.
struct Query {
  std::size_t rows = 0;
  Matrix inputs;                   ///< Scaled, rows x `Schema::stored_width()`
  std::vector<bool> is_predicted;  ///< False for a row that lacks an input; its inputs are finite
  /// The columns to print: those to keep, and the time and sequence columns that the file has.
  std::vector<TextColumn> time;
  /// They cover the rows with a prediction. Only for a sequential model, or in a stream.
  std::vector<Sequence> sequences;
  std::vector<Stretch> stretches;  ///< For each of those; empty if all are whole
  /// The measured targets of a sequential regression: scaled, rows x targets. NaN marks an empty
  /// cell, and fills the columns that the file lacks and the steps that aren't measured.
  Matrix targets;
  std::vector<std::string> absent_targets;  ///< The names of those columns
  /// The rows to print: all, in the file's order, or with `SequenceRule::one_prediction` the last
  /// with inputs of each sequence.
  std::vector<std::size_t> output_rows;

  /// With `QueryOptions::scores`, rows x targets: numbers in the user's units, or indices
  /// among that target's `labels`. NaN marks an empty cell.
  std::vector<double> measured;
  std::shared_ptr<const std::vector<std::vector<std::string>>> labels;  ///< As they are written
  std::vector<double> dates;  ///< Seconds since 1970, if they are asked for and the file has them
  std::vector<bool> lacks_history;  ///< Rows x the files' targets, for the forecasts to leave empty

  Stretch stretch(std::size_t index) const {
    return stretches.empty() ? Stretch{index, index + 1} : stretches[index];
  }
  /// The rows of a sequence without their context.
  Sequence own_rows(std::size_t index) const {
    const auto [past, future] = stretch(index).context;
    return {sequences[index].first + past, sequences[index].length - past - future};
  }
};

/// All the rows that a model is asked about. They have been checked, so taking them refuses none.
struct QueryRows {
  std::size_t count = 0;
  std::function<Query(Sequence rows)> take;
  /// If so, `take` serves for one piece of the rows after another. If not, it gives them all.
  bool is_divisible = false;
  Diagnostics diagnostics;

  static QueryRows whole(Query query);
  Query all() const { return take({0, count}); }
};

struct QueryOptions {
  Precision precision = Precision::f64;
  /// Only the targets of so many steps of each sequence matter; later cells may hold anything.
  std::size_t measured_steps = SIZE_MAX;
  bool has_feedback = true;    ///< If not, no step's do
  SpillFile* spill = nullptr;  ///< For many rows, which it outlives
  /// Where it is set, sequences may come in stretches, with this context.
  std::optional<Reach> reach;
  std::size_t warmup = 0;         ///< The steps of a sequence before its first prediction
  std::vector<std::string> keep;  ///< Columns to print again
  bool scores = false;            ///< Whether the predictions are to be held against the targets
  bool dates = false;             ///< Whether a query is to have those

  bool feeds_back(const Schema& schema) const {
    return schema.sequences && schema.task == Task::regression && has_feedback;
  }
  bool wants_targets(const Schema& schema) const { return scores || feeds_back(schema); }
};

/// Reads a table for a trained model. Columns are found by name, in any order.
QueryRows read_query(const Schema& schema, RowReader& given, const Renames& renames,
                     DateOrder date_order, const QueryOptions& options, Diagnostics& diagnostics);

}  // namespace nnrun
