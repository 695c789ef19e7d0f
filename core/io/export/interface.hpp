#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "train/model.hpp"

namespace nnrun::exporting {

struct LabelColumn {
  std::string name;
  std::vector<std::string> labels;
};

/// What the caller of an exported model sees, whatever the format and however many ensembles.
struct Interface {
  /// With `in_double` it takes and gives f64 even if all networks are f32.
  Interface(const Model& model, std::string fingerprint_of_file, bool in_double,
            std::optional<double> level);

  std::string fingerprint;
  Type type = Type::f32;  ///< Of inputs and outputs
  std::vector<InputColumn> inputs;
  /// `Model::output_names`. With an interval, all targets' low ends follow, and then the high ones.
  std::vector<std::string> outputs;
  int64_t predictions;                     ///< The outputs without those
  std::optional<double> interval;          ///< Its level
  std::vector<LabelColumn> label_columns;  ///< Only where there are several
  bool has_classes;
  bool has_feedback;
  Timing timing;
  bool takes_steps;     ///< Whether a prediction depends on other rows
  size_t max_hole = 0;  ///< The most steps over which a missing number takes the last one
  bool fills_missing;
  double sample_period = 0;  ///< 0 where it isn't known
  int64_t latency = 0;       ///< How far the taps look ahead
};

/// Adjacent input columns that are all plain numbers, or any one other column.
struct ColumnRun {
  int64_t column;
  int64_t first;  ///< Among the network's inputs
  int64_t width;
  bool is_plain;
};

std::vector<ColumnRun> column_runs(const Schema& schema);
/// The index that a caller gives for each category that an ensemble knows. Targets that trained on
/// different rows may know different ones.
std::vector<double> category_indices(const InputColumn& own, const InputColumn& of_interface);

struct Scalings {
  std::vector<double> offsets, divisors;
};

/// Of input or target columns.
Scalings scalings(const auto& columns) {
  Scalings all;
  for (const auto& column : columns) {
    all.offsets.push_back(column.scaling.offset);
    all.divisors.push_back(column.scaling.divisor);
  }
  return all;
}

/// For each target. A side on which none has a bound is empty.
struct Bounds {
  std::vector<double> lows, highs;
};

Bounds bounds_of(std::span<const TargetColumn> targets);

std::vector<double> means_of(std::span<const InputColumn> inputs);

/// A missing code as the caller's type has it. One beyond that type's range is its largest number.
double code_in(Type type, double code);

/// `value` rounded to `type`. Throws InputError if that isn't finite.
double finite_in(Type type, double value);

}  // namespace nnrun::exporting
