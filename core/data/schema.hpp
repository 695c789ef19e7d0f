#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/dims.hpp"
#include "data/sequence.hpp"
#include "data/settings.hpp"

namespace nnrun {

struct ForecastRule;

/// Between the user's units and the network's, in f64.
struct Scaling {
  double offset = 0;
  double divisor = 1;

  double apply(double value) const { return (value - offset) / divisor; }
  double undo(double scaled) const { return scaled * divisor + offset; }
  bool operator==(const Scaling&) const = default;
};

struct InputColumn {
  std::string name;
  /// Of a text column, sorted bytewise: each is one network input, 0 or 1. "" is the missing cell.
  std::vector<std::string> categories;
  Scaling scaling;
  /// Of a number column's training rows.
  double low = 0, high = 0, mean = 0;
  Limits limits;                      ///< A number is clipped to these before it is scaled
  std::vector<double> missing_codes;  ///< Numbers that stand for a missing one
  bool has_flag = false;              ///< A second network input is 1 where the number is missing

  bool is_text() const { return !categories.empty(); }
  std::size_t width() const { return is_text() ? categories.size() : has_flag ? 2 : 1; }
  /// Whether a row stores the category's rank, or -1 for none, and leaves the ones and zeros to
  /// the device. A few of those are cheaper to store than to compute.
  bool is_ranked() const { return categories.size() > 32; }
  std::size_t stored_width() const { return is_ranked() ? 1 : width(); }
  /// Whether it is a number that only `scaling` changes.
  bool is_plain() const {
    return !is_text() && !has_flag && missing_codes.empty() && limits == Limits{};
  }
  bool operator==(const InputColumn&) const = default;
};

struct TargetColumn {
  std::string name;
  Scaling scaling;
  std::vector<double> missing_codes;
  Limits bounds;  ///< Of its predictions. Losses and feedback see the network's output as it is

  /// For a network's output, in the user's units.
  double prediction(double output) const { return bounds.clip(scaling.undo(output)); }
  bool operator==(const TargetColumn&) const = default;
};

/// How a user's columns become a network's inputs and outputs. It is part of the stored model, so
/// it depends on the training rows alone and holds no path.
struct Schema {
  Task task = Task::regression;
  MissingRule missing = MissingRule::drop;
  bool finds_codes = false;  ///< Whether a code that training never saw is a missing value too
  std::vector<std::string> missing_text;
  std::vector<InputColumn> inputs;
  std::vector<TargetColumn> targets;  ///< Classification has one
  std::vector<std::string> labels;    ///< The classes, sorted bytewise
  std::vector<std::string> time_columns;
  std::string sequence_column;  ///< Empty without one
  /// Present where the order of rows matters: `Job::is_sequential()`.
  std::optional<SequenceRule> sequences;
  ArrayLayout array_layout = ArrayLayout::rows;  ///< How a query of three axes is read
  std::optional<Dims> image;                     ///< Where the inputs are its pixels
  Resampling resampling;                         ///< New data is resampled alike
  DateOrder date_order = DateOrder::automatic;   ///< Of the dates that inputs are parts of
  /// Where it is set, the inputs are the cells of a window, and the targets the steps that follow.
  std::shared_ptr<const ForecastRule> forecast;

  /// The columns that files have, which are its own unless it forecasts.
  Schema of_files() const;
  const std::vector<TargetColumn>& file_targets() const;
  /// The outputs that each of those has.
  std::size_t horizon() const { return targets.size() / file_targets().size(); }
  bool fills_missing() const {
    return missing == MissingRule::mean || missing == MissingRule::flag;
  }
  /// Whether format 1 can hold it.
  bool fits_format1() const;
  std::vector<std::string> column_names() const;
  std::size_t input_width() const;
  /// The numbers that a row of inputs is stored in.
  std::size_t stored_width() const;
  /// For each of those, the categories that it ranks, or 0. Empty if no input `is_ranked`.
  std::vector<std::int64_t> stored_categories() const;
  std::size_t output_width() const {
    return task == Task::classification ? labels.size() : targets.size();
  }
  /// A target's name or a class's label, which may have its column's name in front.
  std::string output_name(std::size_t output, bool names_column) const {
    if (task != Task::classification) return targets[output].name;
    return (names_column ? targets.front().name + "_" : "") + labels[output];
  }
  bool operator==(const Schema&) const = default;
};

nlohmann::json schema_to_json(const Schema& schema);
/// Throws an InputError that starts with `file` unless `stored` is a whole and consistent schema.
Schema schema_from_json(const nlohmann::json& stored, std::string_view file);

}  // namespace nnrun
