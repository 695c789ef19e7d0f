#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/settings.hpp"
#include "nn/convolution.hpp"
#include "nn/readout.hpp"
#include "train/spec.hpp"

namespace nnrun {

enum class MathMode { exact, fast };
enum class Combine { mean, best, median };
inline constexpr std::array<std::string_view, 3> combine_names{"mean", "best", "median"};
enum class Effort { quick, normal, best };
enum class ModelKind { chain, state_space };

/// Steps back in time: ascending and distinct. A negative one looks ahead.
using Delays = std::vector<std::int64_t>;

/// By target; "" is every target. One that isn't listed gets those that its values suggest.
using TargetBounds = std::map<std::string, Limits>;

struct BatchSize {
  enum class Kind { automatic, full, rows };
  Kind kind = Kind::automatic;
  std::int64_t rows = 0;
};

struct BackendSettings {
  Setting<std::string> name;
  Setting<std::vector<std::int64_t>> devices;
  Setting<std::int64_t> threads;
  Setting<double> memory_limit;  ///< MiB of each device; 0 is all of it
};

/// An entry of `model.conv`.
struct ConvSettings {
  SettingBase place;
  std::int64_t size = 0;
  Convolution conv;
  bool names_padding = false;
};

struct ModelSettings {
  Setting<ModelKind> kind;
  Setting<std::int64_t> states, time_scale;
  Setting<std::vector<ConvSettings>> conv;
  Setting<std::string> embedding;
  Setting<std::int64_t> embedding_size, embedding_terms, category_size;
  Setting<double> frequency;
  Setting<bool> drop_embedding;
  Setting<std::string> norm;
  Setting<bool> residual;
  Setting<std::vector<std::int64_t>> hidden;  ///< Its default is the trainer's to `choose`
  Setting<std::string> activation, output_activation;
  Setting<double> dropout;
  Setting<std::string> cell;
  Setting<std::string> initial_weights;
  Setting<Delays> delays;    ///< Taps on the inputs; {0} unless given
  Setting<Delays> feedback;  ///< Taps on the outputs, from 1 up; empty unless given
  /// Its default is the trainer's to `choose` before the data is loaded: windows overlap by it.
  Setting<std::int64_t> warmup;
  Setting<Readout> readout;
  Setting<std::filesystem::path> start_from;
  Setting<TargetBounds> bounds;
  Setting<WindowNorm::Kind> window_norm;
};

/// A key of [inputs].
struct NamedInput {
  std::string name;
  Setting<ColumnRefs> columns;
};

/// A member of a layer's `from`: an input or a layer, not yet looked up.
struct Connection {
  std::string source;
  Setting<Delays> delays;  ///< Never empty
};

/// A table [layers.NAME]. `size` and `from` are always given.
struct LayerSettings {
  std::string name;
  Setting<std::int64_t> size;
  Setting<std::string> activation;  ///< By default "linear" with targets, else "tanh"
  Setting<std::string> cell;
  Setting<bool> bias;
  Setting<std::vector<Connection>> from;  ///< Sorted bytewise by source, and never empty
  Setting<ColumnRefs> targets;
};

struct TrainSettings {
  Setting<std::string> optimizer, loss, validation_loss, schedule;
  Setting<bool> fade;
  Setting<BatchSize> batch;
  Setting<std::vector<std::string>> freeze;
  Setting<std::int64_t> epochs, patience, shards;
  Setting<std::int64_t> remix;  ///< Copies of the training rows, each with the loads at other times
  Setting<double> learning_rate, momentum, weight_decay, beta1, beta2, epsilon, huber_delta;
  Setting<double> clip_norm;              ///< 0 is off
  Setting<std::int64_t> schedule_epochs;  ///< `epochs` unless given
  Setting<std::int64_t> warmup_epochs, decay_every;
  Setting<double> decay;
  Setting<double> checkpoint_every;  ///< Seconds; 0 is after every epoch
  Setting<FeedbackMode> feedback_mode;
  Setting<std::int64_t> open_epochs;
  Setting<std::vector<std::int64_t>> spans;
  Setting<std::int64_t> span_epochs, max_windows;
  Setting<std::int64_t> truncate;        ///< Steps; 0 is the whole sequence
  Setting<std::int64_t> window, stride;  ///< Steps; a window of 0 is the whole sequence
  Setting<double> mu, mu_decrease, mu_increase, mu_max, goal, min_gradient;
};

struct EnsembleSettings {
  Setting<std::int64_t> members;
  Setting<Combine> combine;
  Setting<bool> per_target;
};

/// For each of some keys, the values to try, as TOML text.
using Grid = std::map<std::string, std::vector<std::string>>;

struct SearchSettings {
  Setting<Effort> effort;
  Setting<std::int64_t> folds, max_parameters;
  Setting<Grid> over;
  Setting<std::int64_t> screening_folds, screening_epochs, finalists;
  Setting<bool> blend;
  bool has_table = false;  ///< Be it empty
};

struct Comment {
  std::string above;   ///< Whole lines, with their ends
  std::string beside;  ///< From the '#' on
};

/// Keys and their values as TOML text.
using KeyValues = std::map<std::string, std::string>;

/// What a run keeps from its first start.
struct Recorded {
  KeyValues values;
  /// A run of format 1 keeps that format's split, which data/format1.hpp makes again.
  bool is_format1 = false;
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
  EnsembleSettings ensemble;
  SearchSettings search;
  /// A custom network, each sorted bytewise by name. No input has a layer's name.
  std::vector<NamedInput> inputs;
  std::vector<LayerSettings> layers;
  /// The file's own comments, by the key or the table that they stand at; "" for its opening.
  std::map<std::string, Comment> comments;
  Recorded recorded;
  /// What `model.start_from` holds for this job's targets, once `plan_run` has read it.
  std::shared_ptr<const Ensemble> start;
  DataFile start_file;

  bool is_custom() const { return !layers.empty(); }
  /// Whether a step needs what the network computed at another: a recurrent cell, feedback, a
  /// delay on a layer, or a convolution along the steps.
  bool has_state() const;
  bool is_state_space() const { return *model.kind == ModelKind::state_space; }
  bool is_simulation() const { return *data.task == Task::simulation; }
  bool is_forecast() const { return *data.task == Task::forecast; }
  /// Then it needs no input.
  bool reads_own_past() const { return is_forecast() || !model.feedback->empty(); }
  /// Whether its warm-up, windows and delays follow from how the record's outputs move.
  bool identifies_system() const { return is_state_space() || is_simulation(); }
  bool takes_images() const;
  bool convolves_steps() const;
  /// What such convolutions leave of a sequence.
  StepGrid convolved_steps() const;
  /// Whether the order of rows matters: state, taps, or one prediction for a sequence.
  bool is_sequential() const;
};

/// A key from the command line. It beats the file, and its paths start at the current folder.
struct Override {
  std::string key;
  /// TOML, or else bare text. A key that takes a list also takes "a,b,c".
  std::string value;
  /// For messages, such as "--threads"; "--set KEY" when empty.
  std::string where;
  /// In place of a source's `value`. Without a key, it is lent to the sources that name it.
  std::shared_ptr<const MemoryTable> memory;
};

/// Splits the "key=value" of `--set`.
Override parse_override(std::string_view assignment);

/// `recorded` values take the place of the defaults, and of "auto".
Job load_job(const std::filesystem::path& file, std::span<const Override> overrides = {},
             const Recorded& recorded = {});
/// The same for `text`, as if that file held it.
Job parse_job(std::string_view text, const std::filesystem::path& file,
              std::span<const Override> overrides = {}, const Recorded& recorded = {});
/// Also takes the recorded values whose keys start with `prefix`.
void take_recorded(Job& job, const std::string& prefix);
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

/// The defaults that stand as comments in a `job_text`.
KeyValues listed_defaults(std::string_view text);

/// The keys that the job uses and that have a value, with the names of files left out.
KeyValues resolved_values(const Job& job);

}  // namespace nnrun
