#pragma once

#include <cstdint>
#include <vector>

#include "data/raw_columns.hpp"
#include "data/roles.hpp"
#include "data/settings.hpp"
#include "data/steps.hpp"
#include "data/time_column.hpp"

namespace nnrun {

enum class Part : std::uint8_t { train, validation, test, none };

/// Every row of a job's files, not yet split or scaled: first those of `data.train`, then those of
/// `data.validation` and `data.test` where they have sources of their own. The rules that clean and
/// split it open no file.
struct Table {
  explicit Table(const Roles& first) : roles(first), inputs(first.inputs), targets(first.targets) {}

  Roles roles;  ///< As the first file gave them; `inputs` has those that are left
  RawColumns inputs, targets;
  std::vector<double> weights;        ///< Empty without such a column
  std::vector<std::uint32_t> groups;  ///< Likewise. Numbered as they appear
  std::vector<bool> has_target;
  Steps steps;
  std::vector<TimeColumn> times;        ///< One for each of `roles.times`, until one is chosen
  std::vector<TextColumn> series_keys;  ///< The first rows of `roles.series_keys`
  std::vector<std::size_t> total_rows;  ///< Those that sum up their file
  RowPlaces places;
  std::size_t train_end = 0, validation_end = 0;
  std::vector<DataFile> files;

  std::size_t rows() const { return inputs.store().rows(); }
  bool is_scored(std::size_t row) const { return has_target[row] && steps.usable[row]; }
  bool has_classes() const { return roles.task == Task::classification; }
};

}  // namespace nnrun
