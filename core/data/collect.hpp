#pragma once

#include <cstddef>
#include <vector>

#include "data/dataset.hpp"
#include "data/raw_columns.hpp"
#include "data/roles.hpp"

namespace nnrun {

/// The usable rows of all of a job's files, not yet split or scaled: first those of `data.train`,
/// then those of `data.validation` and `data.test` where they have sources of their own.
struct RawData {
  explicit RawData(const Roles& first)
      : roles(first), inputs(first.inputs), targets(first.targets) {}

  Roles roles;
  RawColumns inputs, targets;
  std::vector<double> weights, times;  ///< Empty without such a column
  RowPlaces places;
  std::size_t train_end = 0, validation_end = 0;
  std::vector<DataFile> files;

  std::size_t rows() const { return inputs.store().rows(); }
};

RawData collect_rows(const Job& job, Remarks& remarks);

}  // namespace nnrun
