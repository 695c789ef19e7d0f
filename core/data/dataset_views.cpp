#include "data/dataset_views.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/forecast/windows.hpp"
#include "data/huge_pages.hpp"

namespace nnrun {
namespace {

using RowNumbers = std::vector<std::int32_t>;

Matrix view_of_rows(const Matrix& whole, const RowNumbers& rows) {
  return {whole.precision(), rows.size(), whole.columns(),
          [whole, rows = std::make_shared<RowNumbers>(rows)](std::span<const std::int32_t> wanted,
                                                             Matrix& out) {
            RowNumbers in_whole(wanted.size());
            std::ranges::transform(wanted, in_whole.begin(),
                                   [&](auto row) { return (*rows)[row]; });
            whole.gather_rows(in_whole, out);
          }};
}

Matrix rounded(const Matrix& matrix, Precision precision) {
  RowNumbers all(matrix.rows());
  std::iota(all.begin(), all.end(), 0);
  const Matrix held = matrix.is_held() ? matrix : matrix.some_rows(all);
  Matrix result(precision, held.rows(), held.columns());
  std::vector<double> values(held.columns());
  for (std::size_t row = 0; row < held.rows(); ++row) {
    for (std::size_t column = 0; column < values.size(); ++column)
      values[column] = held.at(row, column);
    result.set_row(row, values);
  }
  return result;
}

}  // namespace

Split split_of_rows(const Split& whole, const RowNumbers& rows) {
  const auto copied = [&](const Matrix& all) { return all.empty() ? all : all.some_rows(rows); };
  Split some{.rows = rows.size(),
             .own_rows = rows.size(),
             .inputs = view_of_rows(whole.inputs, rows),
             .targets = copied(whole.targets),
             .weights = copied(whole.weights)};
  const std::size_t width = whole.targets.columns();
  reserve_huge_pages(some.measured, rows.size() * width);
  for (const std::int32_t row : rows) {
    for (std::size_t target = 0; target < width; ++target)
      some.measured.push_back(whole.measured[row * width + target]);
    if (!whole.classes.empty()) some.classes.push_back(whole.classes[row]);
  }
  some.missing_targets =
      std::ranges::count(some.classes, -1) +
      std::ranges::count_if(some.measured, [](double it) { return std::isnan(it); });
  return some;
}

Dataset fold_of(const Dataset& whole, std::size_t fold) {
  RowNumbers training, validation;
  reserve_huge_pages(training, whole.fold_of_row.size());
  for (std::int32_t row = 0; const std::uint8_t own : whole.fold_of_row)
    (own == fold ? validation : training).push_back(row++);
  if (const auto& origins = whole.train.origins)
    training = origins->apart_from(whole.fold_of_row, fold, whole.schema.horizon());
  return {.schema = whole.schema,
          .train = split_of_rows(whole.train, training),
          .validation = split_of_rows(whole.train, validation),
          .test = split_of_rows(whole.train, {}),
          .class_weights = whole.class_weights};
}

Dataset in_precision(Dataset data, Precision precision) {
  if (data.train.inputs.precision() == precision) return data;
  for (Split* split : {&data.train, &data.validation, &data.test}) {
    for (Matrix* matrix : {&split->inputs, &split->targets, &split->weights})
      *matrix = rounded(*matrix, precision);
  }
  return data;
}

Limits training_range(const Dataset& data, std::size_t target) {
  // Rounding has moved the scaled ends by less than this.
  constexpr double slack = 1e-6;
  double low = HUGE_VAL, high = -HUGE_VAL;  // As first arguments, they are kept against NaN.
  for (std::size_t row = 0; row < data.train.rows; ++row) {
    low = std::min(low, data.train.targets.at(row, target));
    high = std::max(high, data.train.targets.at(row, target));
  }
  const Scaling& scaling = data.schema.targets[target].scaling;
  return {scaling.undo(low - slack * std::abs(low)), scaling.undo(high + slack * std::abs(high))};
}

std::vector<Limits> target_extremes(const Dataset& data) {
  std::vector<Limits> all;
  const std::size_t width = data.schema.task == Task::regression ? data.schema.targets.size() : 0;
  for (std::size_t target = 0; target < width; ++target) {
    // Scaling has rounded the least value, and it matters whether that is 0.
    double low = HUGE_VAL;
    for (std::size_t cell = target; cell < data.train.measured.size(); cell += width)
      low = std::min(low, data.train.measured[cell]);
    all.push_back({low, training_range(data, target).high});
  }
  return all;
}

Dataset with_positive_targets(Dataset data, PositiveUnit unit) {
  const std::size_t width = data.schema.targets.size();
  const std::vector<TargetColumn> before = data.schema.targets;
  std::vector<double> highest;
  for (std::size_t target = 0; target < width; ++target) {
    highest.push_back(training_range(data, target).high);
    double sum = 0, count = 0;
    for (std::size_t cell = target; cell < data.train.measured.size(); cell += width) {
      if (std::isnan(data.train.measured[cell])) continue;
      sum += std::min(data.train.measured[cell], highest.back());
      ++count;
    }
    data.schema.targets[target].scaling = {0, sum == 0                     ? 1
                                              : unit == PositiveUnit::mean ? sum / count
                                                                           : highest.back()};
  }
  std::vector<double> values(width);
  for (Split* split : {&data.train, &data.validation, &data.test}) {
    Matrix scaled(split->targets.precision(), split->rows, width);
    for (std::size_t row = 0; row < split->rows; ++row) {
      for (std::size_t target = 0; target < width; ++target) {
        double value = split->measured[row * width + target];
        // Steps that only feed back have a target, but no measured value.
        if (std::isnan(value)) value = before[target].scaling.undo(split->targets.at(row, target));
        const Limits limits{0, split == &data.train ? highest[target] : HUGE_VAL};
        values[target] = data.schema.targets[target].scaling.apply(limits.clip(value));
      }
      scaled.set_row(row, values);
    }
    split->targets = scaled;
  }
  return data;
}

}  // namespace nnrun
