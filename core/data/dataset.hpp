#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/diagnostics.hpp"
#include "data/matrix.hpp"
#include "data/raw_columns.hpp"
#include "data/schema.hpp"
#include "data/sequence.hpp"
#include "data/settings.hpp"

namespace nnrun {

struct ForecastOrigins;

/// The training, validation or test rows: in the order of their files, or for a sequential job
/// sequence after sequence, each in the order of time.
///
/// A sequential job keeps rows without a target. Where a sequence has one prediction, its target
/// and its weight stand in its last row, and its other rows have no target.
///
/// Sequences also hold steps that only feed taps and state: those that bridge a short gap, and the
/// context of held-out rows. They have no `measured` value and no class.
struct Split {
  std::size_t rows = 0;
  std::size_t own_rows = 0;  ///< Without those steps
  Matrix inputs;             ///< Scaled, rows x `Schema::stored_width()`
  /// They cover each row once, in order. Empty unless the job is sequential.
  std::vector<Sequence> sequences;
  /// Each step's `Steps::times`, for the plots. Only the last split with rows has them.
  std::vector<double> times;
  bool has_dates = false;

  /// Regression: rows x targets, scaled and in the user's units. NaN marks an empty cell.
  Matrix targets;
  std::vector<double> measured;
  std::size_t missing_targets = 0;  ///< The number of those cells

  /// Classification: each row's index in `Schema::labels`, or -1, which `missing_targets` counts.
  /// `Dataset::unseen_labels` follow the schema's.
  std::vector<std::int32_t> classes;
  Matrix weights;  ///< rows x 1, in the losses; empty where all count alike
  /// Of a forecast, whose rows are windows: where each was cut. `own_rows` are then the table's.
  std::shared_ptr<const ForecastOrigins> origins;
};

/// Neighbouring columns of a network's inputs or outputs.
struct ColumnRange {
  std::size_t first = 0, width = 0;
};

struct Dataset {
  Schema schema;
  Split train, validation, test;
  /// What training steps through: `train.sequences`, cut up where `train.window` is given. Windows
  /// lie over the same rows and may overlap; metrics take the whole sequences.
  std::vector<Sequence> windows;
  /// A custom network's columns. For each of `Job::inputs`, its part of the network's inputs; for
  /// each of `Job::layers`, its part of the `Schema::output_width()` outputs, of width 0 without
  /// targets.
  std::vector<ColumnRange> input_ranges, output_ranges;
  /// For each of `Schema::labels`, or empty. The training and validation rows' weights have them.
  std::vector<double> class_weights;
  std::vector<double> on_above;            ///< For each target; NaN where it has no on/off scores
  std::vector<std::string> unseen_labels;  ///< Of held-out rows alone, so always mistaken
  std::vector<std::uint32_t> test_rows;    ///< For each row of `test`, its number in `places`
  RowPlaces places;
  std::size_t folds = 0;  ///< Into which the training rows are dealt, for a search
  std::vector<std::uint8_t>
      fold_of_row;           ///< For each of those; `folds` or more if it always trains
  std::string split_digest;  ///< The SHA-256 of which row went where
  bool validation_has_context = false;
  bool has_unlike_series = false;  ///< Of a forecast: their sizes differ widely
  std::vector<DataFile> files;
  Diagnostics diagnostics;
};

struct TargetRange {
  double low, high;
};

/// The output layer's range, or for a custom network that of each of `Job::layers`.
using TargetRanges = std::vector<std::optional<TargetRange>>;

}  // namespace nnrun
