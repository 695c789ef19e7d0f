#include "data/live_query.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "data/encoder.hpp"
#include "data/live_clock.hpp"
#include "data/missing_codes.hpp"
#include "data/query_columns.hpp"
#include "data/query_remarks.hpp"
#include "data/step_queue.hpp"
#include "data/step_reader.hpp"

namespace nnrun {
namespace {

NamedColumns columns_in_order(const Schema& schema) {
  NamedColumns columns;
  for (const InputColumn& input : schema.inputs)
    columns.push_back({input.name, columns.size(), input.is_text()});
  return columns;
}

}  // namespace

class LiveQuery::Feeder {
 public:
  Feeder(Schema schema, QueryOptions options, Diagnostics& diagnostics)
      : schema_(std::move(schema)),
        rule_(schema_.sequences.value_or(SequenceRule())),
        options_(std::move(options)),
        diagnostics_(diagnostics),
        raw_(columns_in_order(schema_)),
        encoder_(schema_, raw_, places_, true),
        queue_(schema_.stored_width(), options_.feeds_back(schema_) ? schema_.targets.size() : 0,
               options_.precision, *options_.reach, rule_.one_prediction),
        scaled_(options_.precision, 1, schema_.stored_width()),
        scaled_targets_(options_.precision, 1, schema_.targets.size()),
        target_encoder_(schema_, places_),
        measured_(options_.feeds_back(schema_) ? schema_.targets.size() : 0) {}

  void follow(RowReader& reader, const Renames& renames, DateOrder date_order) {
    reader_ = &reader;
    columns_ = locate_query_columns(schema_, reader, renames, options_, diagnostics_);
    raw_.locate(columns_.inputs);
    printed_ = columns_.printed();
    printed_names_.clear();
    for (const NamedColumn& column : printed_) printed_names_.push_back(column.name);
    begin_source(reader.origin());
    is_stepped_ = false;
    const bool has_time = schema_.sequences && columns_.has_time(schema_);
    if (has_time && !clock_) clock_.emplace(rule_, date_order, places_, diagnostics_);
    steps_ = {};
    times_.clear();
    step_reader_.emplace(reader, std::vector(has_time ? 1 : 0, columns_.time),
                         schema_.sequences ? columns_.sequence : NamedColumns(), names_, steps_,
                         times_);
  }

  void add_row() {
    note_place(reader_->line());
    raw_.read(*reader_);
    inputs_.assign(raw_.row().begin(), raw_.row().end());
    const std::optional<std::size_t> absent = read_step();
    std::vector<std::string> cells;
    cells.reserve(printed_.size());
    for (const NamedColumn& column : printed_) cells.emplace_back(reader_->text(column.position));
    add(absent, std::move(cells), [&](std::size_t step) {
      if (step >= options_.measured_steps) return;
      for (const NamedColumn& target : columns_.targets)
        reader_->numbers({&target.position, 1}, &measured_[target.group]);
    });
  }

  void add_step(std::span<const double> inputs, std::span<const double> measured) {
    if (inputs.size() != schema_.inputs.size() ||
        (!measured.empty() && measured.size() != schema_.targets.size())) {
      throw InputError("a step has {} and {} or none; this one has {} and {}",
                       counted(schema_.inputs.size(), "input"),
                       counted(schema_.targets.size(), "measured target"), inputs.size(),
                       measured.size());
    }
    const auto require_finite = [](std::span<const double> values, const auto& columns) {
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (std::isinf(values[i]))
          throw InputError("the step: {} is infinite", in_quotes(columns[i].name));
      }
    };
    require_finite(inputs, schema_.inputs);
    require_finite(measured, schema_.targets);
    if (!std::exchange(is_stepped_, true)) begin_source({.file = "the steps", .has_lines = false});
    note_place(rows_ + 1);
    inputs_.assign(inputs.begin(), inputs.end());
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const std::vector<std::string>& categories = schema_.inputs[i].categories;
      if (categories.empty()) continue;
      const bool is_known = inputs[i] >= 0 && inputs[i] < static_cast<double>(categories.size());
      inputs_[i] = static_cast<double>(
          raw_.number_of(i, is_known ? categories[static_cast<std::size_t>(inputs[i])] : ""));
    }
    if (lanes_.empty()) lanes_.emplace_back();
    ++lanes_[lane_].latest.rows;
    add(0, {}, [&](std::size_t) { std::ranges::copy(measured, measured_.begin()); });
  }

  void end() {
    if (clock_) clock_->check_rate(true);
    for (Lane& lane : lanes_) {
      end_stretch(lane);
      lane.latest = {};
    }
  }

  Query take() {
    if (clock_) clock_->check_rate(false);
    if (std::exchange(has_new_words_, false)) {
      Diagnostics unknown;
      encoder_.warn_of_unknown_categories(unknown);
      for (std::string& text : unknown.warnings) {
        if (is_first(text.substr(0, text.find("\": ")))) diagnostics_.warnings.push_back(text);
      }
    }
    Query query = queue_.take(printed_names_);
    if (!is_stepped_) query.absent_targets = columns_.absent_targets;
    return query;
  }

 private:
  /// The rows with one value in the sequence column.
  struct Lane {
    LiveClock::Latest latest;
    StepQueue::RunPointer run;
    std::string start;    ///< The run's place
    bool is_cut = false;  ///< A row without inputs has followed the run
    /// Each input's last value, and for how many more rows it may fill a hole.
    std::vector<std::pair<double, std::size_t>> held;
    std::optional<std::vector<std::string>> last_cells;  ///< Where there is one prediction
  };

  bool is_first(const std::string& kind) { return said_.insert(kind).second; }
  std::string place() const { return places_(row_); }

  void begin_source(const Origin& origin) {
    places_ = {};
    places_.start_file(origin);
    rows_ = 0;
  }

  void note_place(std::size_t line) {
    places_.add(line);
    places_.forget_earlier_rows();
    row_ = rows_++;
  }

  /// Sets `lane_`, and returns the `absent_steps` before the row.
  std::optional<std::size_t> read_step() {
    step_reader_->add_row();
    const std::size_t record = steps_.records.back();
    lane_ = steps_.record_names.empty() ? record : steps_.record_names[record];
    lanes_.resize(std::max(lanes_.size(), lane_ + 1));
    steps_.records.clear();
    steps_.usable.clear();
    if (times_.empty()) return 0;
    const auto absent = clock_->advance(lanes_[lane_].latest, times_.front(), row_);
    times_.front().values.clear();
    times_.front().dates.clear();
    return absent;
  }

  void add(std::optional<std::size_t> absent, std::vector<std::string> cells,
           const auto& read_measured) {
    Lane& lane = lanes_[lane_];
    if (!absent) {
      if (is_first("gap"))
        diagnostics_.notes.push_back(place() + ": after a gap in time, a new sequence starts");
      end_stretch(lane);
    }
    if (!settle_missing_cells(lane)) return leave_out(lane, std::move(cells));
    if (lane.is_cut) end_run(lane);
    for (std::size_t left = lane.run ? *absent : 0; left > 0; --left) queue_.add_bridge(lane.run);
    if (!lane.run) {
      lane.run = queue_.start(lane_);
      lane.start = place();
    }
    std::ranges::fill(measured_, NAN);
    if (!measured_.empty()) read_measured(lane.run->steps);
    queue_.add_step(lane.run, encoded());
    rule_.one_prediction ? void(lane.last_cells = std::move(cells))
                         : queue_.print(lane.run, std::move(cells));
  }

  void leave_out(Lane& lane, std::vector<std::string> cells) {
    if (rule_.one_prediction) {
      lane.is_cut = true;
      if (!lane.run) lane.last_cells = std::move(cells);
      return;
    }
    end_run(lane);
    queue_.print(nullptr, std::move(cells));
  }

  void end_run(Lane& lane) {
    lane.is_cut = false;
    const StepQueue::RunPointer run = std::exchange(lane.run, nullptr);
    if (!run) return;
    run->has_ended = true;
    if (run->steps > options_.warmup) return;
    Tally one;
    one.add([&] { return lane.start; });
    diagnostics_.warnings.push_back(describe_short_sequences(one, options_.warmup));
  }

  void end_stretch(Lane& lane) {
    if (lane.last_cells) queue_.print(lane.run, *std::exchange(lane.last_cells, std::nullopt));
    end_run(lane);
    lane.held.clear();
  }

  /// False if the row can't be predicted.
  bool settle_missing_cells(Lane& lane) {
    lane.held.resize(inputs_.size());
    std::optional<std::size_t> missing;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (schema_.inputs[i].is_text()) continue;
      double& value = inputs_[i] = checked(schema_.inputs[i], inputs_[i] + 0.0);  // -0 is 0.
      auto& [last, rows_left] = lane.held[i];
      if (!std::isnan(value)) {
        lane.held[i] = {value, rule_.max_hole};
      } else if (rows_left > 0) {
        --rows_left;
        value = last;
        if (is_first("hole"))
          diagnostics_.notes.push_back(place() + ": a missing cell takes the input's last value");
      } else if (!missing) {
        missing = i;
      }
    }
    if (missing) tell_of_missing_input(schema_.inputs[*missing].name);
    return !missing || schema_.fills_missing();
  }

  void tell_of_missing_input(const std::string& name) {
    if (schema_.missing != MissingRule::error && !is_first("missing")) return;
    Tally one;
    one.add([&] { return fmt::format("{}, column {}", place(), in_quotes(name)); });
    report_incomplete_rows(schema_, one, diagnostics_);
  }

  /// NaN for a code that stands for a missing number.
  double checked(const InputColumn& input, double value) {
    if (std::ranges::count(input.missing_codes, value) > 0) return NAN;
    if (!(value < input.low || value > input.high)) return value;
    if (schema_.finds_codes && is_new_code(value, {input.low, input.high})) {
      if (is_first("code " + input.name)) {
        diagnostics_.notes.push_back(fmt::format("{}: {} in column {} is read as a missing value",
                                                 place(), value, in_quotes(input.name)));
      }
      return NAN;
    }
    if (is_far(input, value) && is_first("far " + input.name)) {
      Tally one;
      one.add([&] { return fmt::format("{} at {}", value, place()); });
      diagnostics_.warnings.push_back(describe_far_values(input, one));
    }
    return value;
  }

  std::span<const double> encoded() {
    has_new_words_ |= encoder_.learn_new_words();
    encoder_.encode(row_, inputs_, scaled_, 0);
    values_.resize(scaled_.columns());
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = scaled_.at(0, i);
    for (std::size_t i = 0; i < measured_.size(); ++i) {
      if (std::ranges::count(schema_.targets[i].missing_codes, measured_[i]) > 0)
        measured_[i] = NAN;
      measured_[i] += 0.0;
    }
    if (!measured_.empty()) target_encoder_.encode(row_, measured_, scaled_targets_, 0);
    for (std::size_t i = 0; i < measured_.size(); ++i) values_.push_back(scaled_targets_.at(0, i));
    return values_;
  }

  Schema schema_;
  SequenceRule rule_;
  QueryOptions options_;
  Diagnostics& diagnostics_;
  RawColumns raw_;
  RowPlaces places_;
  InputEncoder encoder_;
  StepQueue queue_;
  Matrix scaled_, scaled_targets_;
  TargetEncoder target_encoder_;
  std::vector<double> inputs_, measured_, values_;  ///< Of the row at hand
  std::size_t rows_ = 0, row_ = 0, lane_ = 0;
  std::vector<Lane> lanes_;
  std::set<std::string> said_;
  bool has_new_words_ = false;
  bool is_stepped_ = false;  ///< The latest row came from no reader

  RowReader* reader_ = nullptr;
  QueryColumns columns_;
  NamedColumns printed_;
  std::vector<std::string> printed_names_;
  Dictionary names_;
  Steps steps_;
  std::vector<TimeColumn> times_;
  std::optional<StepReader> step_reader_;
  std::optional<LiveClock> clock_;
};

LiveQuery::LiveQuery(Schema schema, QueryOptions options, Diagnostics& diagnostics)
    : feeder_(std::make_unique<Feeder>(std::move(schema), std::move(options), diagnostics)) {}
LiveQuery::LiveQuery(LiveQuery&&) noexcept = default;
LiveQuery::~LiveQuery() = default;

void LiveQuery::follow(RowReader& reader, const Renames& renames, DateOrder date_order) {
  feeder_->follow(reader, renames, date_order);
}

void LiveQuery::add_row() { feeder_->add_row(); }

void LiveQuery::add_step(std::span<const double> inputs, std::span<const double> measured) {
  feeder_->add_step(inputs, measured);
}

void LiveQuery::end() { feeder_->end(); }

Query LiveQuery::take() { return feeder_->take(); }

}  // namespace nnrun
