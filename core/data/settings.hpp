#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "base/setting.hpp"
#include "data/view_settings.hpp"

// Where data comes from, and how it is to be read, cleaned and split.

namespace nnrun {

enum class Precision { f32, f64 };
/// A schema has one of the first two. A simulation or a forecast is a regression to it.
enum class Task { regression, classification, simulation, forecast };
enum class SplitRule { automatic, random, time, sequences };
enum class MissingRule { drop, error, mean, flag };
enum class ArrayLayout { rows, sequences, automatic };
enum class Samples { automatic, rows, columns };
enum class Presence { automatic, present, absent };
enum class DateOrder { automatic, day_first, month_first, year_first };

inline constexpr std::int64_t longest_hole = 1000;

/// From the job's name for a column to the name that one file has for it.
using Renames = std::map<std::string, std::string>;

struct MemoryTable;

/// A table or a glob of tables in `file`, or else arrays of inputs `x` and targets `y`.
/// The paths open from the current folder. Or, with no file at all, `memory` or a `join`.
struct Source {
  std::filesystem::path file, x, y;
  Renames columns;
  ArrayLayout layout = ArrayLayout::automatic;
  /// Where `x` and `y` are one .mat or .npz file, the names of the arrays in it.
  std::string x_variable, y_variable;
  Samples samples = Samples::automatic;
  std::string sheet;  ///< Of a workbook; or a table or a struct in a .mat file
  std::shared_ptr<const MemoryTable> memory;
  RowSelection selection;
  std::vector<Source> join;  ///< Tables that stand side by side, by time

  /// The one that gives the rows.
  const std::filesystem::path& first_file() const { return join.empty() ? file : join[0].file; }
};

/// Validation or test rows: those of `sources`, or without any a fraction of the training rows.
struct Holdout {
  double fraction = 0;
  std::vector<Source> sources;
};

/// A column by name, or by its number from 1 where the name is empty.
struct ColumnRef {
  std::string name;
  std::size_t number = 0;
};
using ColumnRefs = std::vector<ColumnRef>;

struct ScaleRule {
  enum class Kind { robust, standard, minmax, none, divide };
  Kind kind = Kind::robust;
  double divisor = 1;
};

struct ScaleRules {
  ScaleRule inputs, targets;
};

/// Numbers that stand for a missing value, by column; "" is every column. Without any entry they
/// are found from the data.
using MissingCodes = std::map<std::string, std::vector<double>>;

struct Limits {
  double low = -HUGE_VAL, high = HUGE_VAL;

  /// NaN stays.
  double clip(double value) const { return value < low ? low : value > high ? high : value; }
  bool operator==(const Limits&) const = default;
};

struct ClassWeights {
  bool is_balanced = false;
  /// By column and then by label; "" is every column.
  std::map<std::string, std::map<std::string, double>> listed;
};

/// How a table is written. What isn't given is found from the file.
struct TableSettings {
  Setting<char> delimiter;  ///< ' ' stands for any run of blanks
  Setting<char> decimal;
  Setting<Presence> header;
  Setting<Presence> row_names;  ///< Whether a short header lacks the first column's name
  Setting<Presence> comments;   ///< Lines that start with '#'
  Setting<Encoding> encoding;
  Setting<std::int64_t> skip_rows;
  Setting<std::int64_t> unit_rows;  ///< Between the header and the data
  Setting<DateOrder> date_order;
  Setting<std::vector<std::string>> missing_text;  ///< Beside the usual words for a missing cell
};

/// What a network asks of its rows.
struct RowNeeds {
  bool is_sequential = false;  ///< The order of rows matters: taps, state, or one prediction
  bool has_state = false;
  bool has_one_prediction = false;  ///< For a whole sequence
  /// How many steps before and after a row its prediction depends on.
  std::size_t past = 0, future = 0;

  bool operator==(const RowNeeds&) const = default;
};

struct DataSettings {
  Setting<std::vector<Source>> train;
  Setting<Holdout> validation, test;
  Setting<SplitRule> split;
  Setting<std::uint64_t> split_seed;
  Setting<ColumnRefs> targets, inputs, ignore, categorical;
  Setting<ColumnRefs> time;  ///< One column, or its parts from the largest down
  Setting<ColumnRef> sample_weight, sequence, group;
  Setting<double> max_gap;           ///< In seconds, or in the units of a column of numbers
  Setting<std::int64_t> max_hole;    ///< The most steps over which an input's last value is held
  Setting<std::int64_t> score_from;  ///< The first step of a test sequence that is scored, from 1
  /// By target, the value above which it counts as on; "" is every target.
  Setting<std::map<std::string, double>> on_above;
  Setting<Task> task;
  Setting<std::int64_t> horizon, history;  ///< Of a forecast, in steps
  Setting<std::vector<std::int64_t>> seasons;
  Setting<ColumnRefs> known_ahead;
  Setting<ClassWeights> class_weight;
  Setting<ScaleRules> scale;
  Setting<MissingRule> missing;
  Setting<MissingCodes> missing_codes;
  Setting<bool> merge_spellings;
  Setting<Presence> replicates;  ///< Whether equal rows are measurements of their own
  Setting<Resampling> resample;
  TableSettings table;

  /// In the job for one of several targets, the names of the others.
  std::vector<std::string> other_targets;
  RowNeeds needs;
  /// Its targets and classes stay, even those that no training row has.
  bool has_start_model = false;
  std::size_t folds = 0;      ///< That a search wants of the training rows
  bool has_few_rows = false;  ///< Too few to spare any, and not because they are a truth table
  /// A run of format 1 keeps that format's split and its reading of doubtful data.
  bool is_format1 = false;

  bool is_other_target(const std::string& name) const {
    return std::ranges::count(other_targets, name) > 0;
  }
};

struct DataFile {
  std::string key;  ///< "data.train", "data.validation" or "data.test"
  std::filesystem::path path;
  std::string sha256;  ///< Of the file as it is stored
};

}  // namespace nnrun
