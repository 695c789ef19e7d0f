#pragma once

#include "config/job.hpp"
#include "data/dataset.hpp"
#include "data/fit.hpp"

namespace nnrun {

/// A job's data, read, cleaned and split, but not yet rounded to a precision: the size of the
/// network chooses the optimizer, and that the precision.
class PreparedData {
 public:
  /// `choose`s the defaults under `job.data`. Where a layer has a range, the training rows'
  /// regression targets are scaled to span it.
  PreparedData(Job& job, const SourceReader& read, const TargetRanges& target_ranges = {});

  /// Only the schema, the column ranges, and each split's `rows` and `sequences`.
  const Dataset& outline() const { return dataset_; }
  /// Of the training rows, without outliers.
  std::span<const Limits> target_extremes() const { return fitted_.target_extremes; }

  /// Scales the rows, in the job's precision, and cuts the windows.
  Dataset encode(Job& job) &&;

 private:
  Dataset dataset_;
  Table table_;
  Preparation prepared_;
  FittedSchema fitted_;
};

}  // namespace nnrun
