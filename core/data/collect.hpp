#pragma once

#include <cstddef>
#include <vector>

#include "data/dataset.hpp"
#include "data/raw_columns.hpp"
#include "data/roles.hpp"
#include "data/steps.hpp"

namespace nnrun {

/// The rows of all of a job's files, not yet split or scaled: first those of `data.train`,
/// then those of `data.validation` and `data.test` where they have sources of their own.
/// A sequential job's dropped rows are still here, marked in `steps`, since they end sequences.
struct RawData {
  explicit RawData(const Roles& first)
      : roles(first), inputs(first.inputs), targets(first.targets) {}

  Roles roles;
  RawColumns inputs, targets;
  std::vector<double> weights;  ///< Empty without such a column
  std::vector<bool> has_target;
  Steps steps;
  RowPlaces places;
  std::size_t train_end = 0, validation_end = 0;
  std::vector<DataFile> files;

  std::size_t rows() const { return inputs.store().rows(); }
  bool is_scored(std::size_t row) const { return has_target[row] && steps.usable[row]; }
};

inline bool needs_sequences(const Job& job) {
  return job.is_sequential() || *job.data.split == SplitRule::sequences;
}

RawData collect_rows(const Job& job, Remarks& remarks);

}  // namespace nnrun
