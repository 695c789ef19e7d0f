#pragma once

#include "data/arrangement.hpp"
#include "data/dataset.hpp"
#include "data/missing_codes.hpp"
#include "data/split_units.hpp"

namespace nnrun {

struct SeriesSet;

/// What the rules have made of a table.
struct Preparation {
  Arrangement arrangement;
  Folds folds;
  std::optional<SequenceRule> sequences;
  std::shared_ptr<SeriesSet> series;                       ///< Of a forecast, without their values
  std::optional<Dims> image;                               ///< Where the inputs are its pixels
  ColumnCodes input_codes, target_codes;                   ///< Those of the training rows
  std::vector<ColumnSummary> whole_inputs, whole_targets;  ///< Of all rows, as they were read
};

struct FittedSchema {
  Schema schema;
  std::vector<Limits> target_limits;      ///< What the training targets are clipped to, if anything
  std::vector<Limits> target_extremes;    ///< Of the training targets, once they are clipped
  std::vector<std::size_t> outlier_rows;  ///< Of validation: they are scored, but choose no epoch
};

/// Categories, labels and scaling, from the training rows alone.
FittedSchema fit_schema(const Table& table, const Preparation& prepared,
                        const DataSettings& settings, const TargetRanges& target_ranges,
                        Diagnostics& diagnostics);

}  // namespace nnrun
