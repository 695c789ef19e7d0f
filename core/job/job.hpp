#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "job/setting.hpp"

namespace nnrun {

enum class Precision { f32, f64 };
enum class MathMode { exact, fast };
enum class Task { regression, classification };
enum class SplitRule { automatic, random, time };
enum class MissingRule { drop, error, mean };
enum class Header { automatic, present, absent };
enum class DateOrder { automatic, day_first, month_first };
enum class Encoding { automatic, utf8, utf16le, utf16be, windows1252 };

/// From the job's name for a column to the name that one file has for it.
using Renames = std::map<std::string, std::string>;

/// A table or a glob of tables in `file`, or else arrays of inputs `x` and targets `y`.
/// The paths open from the current folder.
struct Source {
  std::filesystem::path file, x, y;
  Renames columns;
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
  enum class Kind { standard, minmax, none, divide };
  Kind kind = Kind::standard;
  double divisor = 1;
};

struct ScaleRules {
  ScaleRule inputs, targets;
};

struct BatchSize {
  enum class Kind { automatic, full, rows };
  Kind kind = Kind::automatic;
  std::int64_t rows = 0;
};

struct BackendSettings {
  Setting<std::string> name;
  Setting<std::vector<std::int64_t>> devices;
  Setting<std::int64_t> threads;
};

/// How a table is written. What isn't given is found from the file.
struct TableSettings {
  Setting<char> delimiter;  ///< ' ' stands for any run of blanks
  Setting<char> decimal;
  Setting<Header> header;
  Setting<Encoding> encoding;
  Setting<std::int64_t> skip_rows;
  Setting<DateOrder> date_order;
};

struct DataSettings {
  Setting<std::vector<Source>> train;
  Setting<Holdout> validation, test;
  Setting<SplitRule> split;
  Setting<std::uint64_t> split_seed;
  Setting<ColumnRefs> targets, inputs, ignore, categorical;
  Setting<ColumnRefs> time;  ///< One column, or a date and a time of day
  Setting<ColumnRef> sample_weight;
  Setting<Task> task;
  Setting<ScaleRules> scale;
  Setting<MissingRule> missing;
  TableSettings table;
};

struct ModelSettings {
  Setting<std::vector<std::int64_t>> hidden;  ///< Its default is the trainer's to `choose`
  Setting<std::string> activation, output_activation;
  Setting<double> dropout;
};

struct TrainSettings {
  Setting<std::string> optimizer, loss, schedule;
  Setting<BatchSize> batch;
  Setting<std::int64_t> epochs, patience, shards;
  Setting<double> learning_rate, momentum, weight_decay, beta1, beta2, epsilon, huber_delta;
  Setting<double> clip_norm;              ///< 0 is off
  Setting<std::int64_t> schedule_epochs;  ///< `epochs` unless given
  Setting<std::int64_t> warmup_epochs, decay_every;
  Setting<double> decay;
  Setting<double> checkpoint_every;  ///< Seconds; 0 is after every epoch
};

/// Every key of a job. keys.cpp has a line for each, with its default and its range.
struct Job {
  Setting<std::uint64_t> seed;
  Setting<Precision> precision;
  Setting<MathMode> math;
  BackendSettings backend;
  DataSettings data;
  ModelSettings model;
  TrainSettings train;
};

/// A key from the command line. It beats the file, and its paths start at the current folder.
struct Override {
  std::string key;
  /// TOML, or else bare text. A key that takes a list also takes "a,b,c".
  std::string value;
  /// For messages, such as "--threads"; "--set KEY" when empty.
  std::string where;
};

/// Splits the "key=value" of `--set`.
Override parse_override(std::string_view assignment);

Job load_job(const std::filesystem::path& file, std::span<const Override> overrides = {});
/// A job without a file.
Job make_job(std::span<const Override> overrides);

/// A key and its value as TOML text.
struct KeyValue {
  std::string key, value;
};

/// The keys that weren't given or ruled out, with the values that `Setting::choose` left.
std::vector<KeyValue> defaults_used(const Job& job);

/// The job as given, overrides included, as a file that runs from `folder`; `defaults_used` as
/// comments.
std::string job_text(const Job& job, const std::filesystem::path& folder);

/// Every key, given or not, with the names of files left out: what a resumed run must keep.
std::vector<KeyValue> values_without_paths(const Job& job);

struct KeyChange {
  std::string key, before, after;
  bool only_paths = false;  ///< The key names other files, and is otherwise the same
};

/// The keys whose values differ, defaults included.
std::vector<KeyChange> changed_keys(const Job& before, const Job& after);

}  // namespace nnrun
