#include "data/query.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <numeric>
#include <optional>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/clock.hpp"
#include "data/collect.hpp"
#include "data/encoder.hpp"
#include "data/missing_cells.hpp"
#include "data/missing_codes.hpp"
#include "data/query_columns.hpp"
#include "data/sampling.hpp"
#include "data/step_reader.hpp"
#include "data/text_rows.hpp"
#include "data/views/source_views.hpp"

namespace nnrun {
namespace {

/// Of values that lie further outside the training range than that range is wide.
void warn_of_far_values(const Schema& schema, const RawColumns& inputs,
                        std::span<const ColumnSummary> whole, const RowPlaces& places,
                        Diagnostics& diagnostics) {
  constexpr std::size_t most_named = 5;
  const auto is_far = [&](std::size_t column, double value) {
    const InputColumn& input = schema.inputs[column];
    return std::max(input.low - value, value - input.high) > input.high - input.low;
  };
  std::map<std::size_t, Tally> outside;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (!schema.inputs[i].is_text() && (is_far(i, whole[i].low) || is_far(i, whole[i].high)))
      outside[i];
  }
  if (outside.empty()) return;
  inputs.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    for (auto& [column, tally] : outside) {
      const double value = values[column];
      if (is_far(column, value))
        tally.add([&] { return fmt::format("{} at {}", value, places(row)); });
    }
  });
  std::size_t columns = 0;
  for (const auto& [column, tally] : outside) {
    if (!tally || ++columns > most_named) continue;
    const InputColumn& input = schema.inputs[column];
    const std::string what =
        fmt::format("far outside the training range, {} to {}", input.low, input.high);
    diagnostics.warnings.push_back(
        fmt::format("column {}: {}", in_quotes(input.name), tally.describe("value", what)));
  }
  if (columns > most_named) {
    diagnostics.warnings.push_back(counted(columns - most_named, "more column") +
                                   " with values far outside the training range");
  }
}

NamedColumns printed_columns(const QueryColumns& columns) {
  NamedColumns printed = columns.time;
  printed.insert(printed.end(), columns.sequence.begin(), columns.sequence.end());
  return printed;
}

class QueryReader {
 public:
  QueryReader(Schema schema, QueryColumns columns, QueryOptions options, Diagnostics& diagnostics)
      : schema_(std::move(schema)),
        columns_(std::move(columns)),
        options_(options),
        diagnostics_(diagnostics),
        inputs_(columns_.inputs),
        targets_(columns_.targets),
        printed_(printed_columns(columns_), options.spill) {
    inputs_.store().spill_to(options.spill);
    steps_.lists_records = schema_.sequences.has_value();
  }

  std::size_t rows() const { return steps_.usable.size(); }

  void read_rows(RowReader& reader, DateOrder date_order) {
    inputs_.locate(columns_.inputs, reader.mapped_rows());
    places_.start_file(reader.origin());
    const bool has_time = schema_.sequences && !columns_.time.empty() &&
                          columns_.time.size() == schema_.time_columns.size();
    Dictionary names;
    std::vector<TimeColumn> times;
    StepReader step_reader(reader, std::vector(has_time ? 1 : 0, columns_.time),
                           schema_.sequences ? columns_.sequence : NamedColumns(), names, steps_,
                           times);
    while (reader.next()) {
      add_row(reader);
      step_reader.add_row();
      printed_.add(reader);
      if (!printed_.has_columns()) add_plain_rows(reader, inputs_, targets_, step_reader, places_);
    }
    inputs_.store().spill_last_block();
    reader.finish();
    if (has_time) settle_times(std::move(times[0]), date_order);
  }

  void settle_missing_cells() {
    const std::vector<ColumnSummary> whole = summarize(inputs_, {}, false);
    blank_missing_codes(whole);
    warn_of_far_values(schema_, inputs_, whole, places_, diagnostics_);
    if (schema_.sequences) find_sequences(*schema_.sequences);
    const IncompleteRows incomplete = incomplete_rows(inputs_, steps_, places_);
    if (schema_.fills_missing()) return report_missing_inputs(incomplete, diagnostics_);
    if (!incomplete.tally) return;
    const bool refuses = schema_.missing == MissingRule::error;
    const std::string text = fmt::format(
        "{}, since the model was trained with data.missing = \"{}\"",
        incomplete.tally.describe("row", "with a missing input left without a prediction"),
        refuses ? "error" : "drop");
    if (refuses) throw InputError("{}", text);
    diagnostics_.warnings.push_back(text + (schema_.sequences ? "; each ends a sequence" : ""));
    for (std::size_t row = 0; row < incomplete.marks.size(); ++row)
      steps_.usable[row] = steps_.usable[row] && !incomplete.marks[row];
  }

  /// Scales each row once for nothing, so that all is said before the first is predicted.
  void check_independent_rows() {
    encoder_.emplace(schema_, inputs_, places_);
    Matrix discarded(options_.precision, 1, schema_.stored_width());
    inputs_.store().for_each_row([&](std::size_t row, std::span<const double> values) {
      encoder_->encode(row, values, discarded, 0);
    });
    encoder_->warn_of_unknown_categories(diagnostics_);
  }

  Query independent_rows(Sequence rows) {
    Query query{.rows = rows.length,
                .inputs = Matrix(options_.precision, rows.length, schema_.stored_width()),
                .time = printed_.take(rows)};
    RowStore::Cursor(inputs_.store())
        .for_each_piece(rows.first, rows.end(), [&](RowStore::Rows some) {
          for (std::size_t i = 0, row = some.first; i < some.count; ++i, ++row) {
            encoder_->encode(row, some[i], query.inputs, row - rows.first);
            query.is_predicted.push_back(steps_.usable[row]);
            query.output_rows.push_back(row - rows.first);
          }
        });
    return query;
  }

  Query sequences() && {
    const Precision precision = options_.precision;
    places_in_query_.resize(rows());
    std::iota(places_in_query_.begin(), places_in_query_.end(), 0);
    query_.output_rows = places_in_query_;
    query_.time = std::exchange(printed_, {{}, nullptr}).take({0, rows()});
    query_.absent_targets = columns_.absent_targets;
    arrange();
    const std::size_t needed = query_.rows * schema_.stored_width() * element_size(precision);
    require_memory(needed - std::min(needed, inputs_.store().held_bytes()));
    query_.inputs = Matrix(precision, query_.rows, schema_.stored_width());
    InputEncoder encoder(schema_, inputs_, places_);
    inputs_.store().drain([&](std::size_t row, std::span<const double> values) {
      encoder.encode(row, values, query_.inputs, places_in_query_[row]);
    });
    for (const std::size_t place : bridges_)
      query_.inputs.copy_row(place, query_.inputs, place - 1);
    encoder.warn_of_unknown_categories(diagnostics_);
    if (schema_.task == Task::regression) encode_targets(precision, options_.measured_steps);
    return std::move(query_);
  }

 private:
  void add_row(RowReader& reader) {
    inputs_.read(reader);
    inputs_.keep_row(reader);
    try {
      targets_.read(reader);
    } catch (const InputError& error) {
      unreadable_targets_.emplace(steps_.usable.size(), error.what());
    }
    targets_.keep_row(reader);
    places_.add(reader.line());
  }

  /// As lenient as training is with a time that it found, so that the training file is accepted.
  void settle_times(TimeColumn column, DateOrder date_order) {
    const std::string& name = columns_.time[0].name;
    const auto unread =
        std::ranges::count_if(column.values, [](double t) { return std::isnan(t); });
    if (column.first_fault != SIZE_MAX && 10 * unread <= std::ssize(column.values)) {
      diagnostics_.warnings.push_back(
          fmt::format("{}: {} in column {} is not a time; such a row goes with the one above",
                      places_(column.first_fault), in_quotes(column.fault), in_quotes(name)));
      column.first_fault = SIZE_MAX;
    }
    const bool is_number = column.is_number;
    steps_.times = read_times(std::move(column), name, {date_order, true, schema_.sequences->step},
                              places_, diagnostics_);
    if (!is_number) pass_midnight(steps_.times, steps_);
    blank_repeated_times(steps_.times, is_number, steps_, places_, diagnostics_);
    if (is_number && schema_.sequences->has_compact_dates) unpack_compact_dates(steps_.times);
  }

  void blank_missing_codes(std::span<const ColumnSummary> whole) {
    ColumnCodes known, of_targets;
    std::vector<Limits> ranges;
    for (const InputColumn& input : schema_.inputs) {
      known.push_back(input.missing_codes);
      ranges.push_back({input.low, input.high});
    }
    for (const NamedColumn& target : columns_.targets)
      of_targets.push_back(schema_.targets[target.group].missing_codes);
    blank_codes(inputs_, known);
    blank_codes(targets_, of_targets);
    if (!schema_.finds_codes) return;
    const ColumnCodes found = find_new_codes(inputs_, whole, ranges);
    report_codes(inputs_, found, diagnostics_);
    blank_codes(inputs_, found);
  }

  void find_sequences(const SequenceRule& rule) {
    Timeline& timeline = timeline_.emplace(steps_, places_);
    require_step(rule.step, timeline, places_.files(), places_, "the model's");
    timeline.cut_at_gaps(rule);
    timeline.report_gaps(places_, diagnostics_);
    bridge_holes(inputs_, timeline, rule.max_hole, places_, steps_, diagnostics_);
  }

  /// Puts the sequences first, and then the rows that lack an input.
  void arrange() {
    std::size_t next = 0;
    std::vector<std::size_t> last_rows;
    Tally cut;
    for (const Sequence stretch : timeline_->stretches()) {
      const std::vector<Sequence> runs = timeline_->usable_runs(stretch);
      for (const Sequence run : runs) {
        const std::size_t first = next;
        timeline_->for_each_step(run, [&](std::uint32_t row, bool is_bridge) {
          (is_bridge ? bridges_.emplace_back() : places_in_query_[row]) = next++;
        });
        query_.sequences.push_back({first, next - first});
      }
      last_rows.push_back(timeline_->rows_of(runs.empty() ? stretch : runs.back()).back());
      if (runs.size() > 1)
        cut.add([&] { return places_(timeline_->rows_of(runs.back()).front()); });
    }
    query_.is_predicted.assign(next, true);
    for (const std::uint32_t row : timeline_->order()) {
      if (!steps_.usable[row]) places_in_query_[row] = next++;
    }
    query_.is_predicted.resize(query_.rows = next);
    for (TextColumn& column : query_.time) {
      std::vector<std::string> given = std::exchange(column.cells, std::vector<std::string>(next));
      for (std::size_t row = 0; row < given.size(); ++row)
        column.cells[places_in_query_[row]] = std::move(given[row]);
    }
    if (schema_.sequences->one_prediction) query_.output_rows = last_rows;
    for (std::size_t& row : query_.output_rows) row = places_in_query_[row];
    if (schema_.sequences->one_prediction && cut) {
      diagnostics_.warnings.push_back(
          cut.describe("sequence", "predicted only from the rows after a missing input"));
    }
  }

  void encode_targets(Precision precision, std::size_t measured_steps) {
    query_.targets = Matrix(precision, query_.rows, schema_.targets.size());
    TargetEncoder encoder(schema_, places_);
    std::vector<double> all(schema_.targets.size(), NAN);
    for (const std::size_t place : bridges_) query_.targets.set_row(place, all);
    std::vector<bool> is_measured(query_.rows);
    for (const Sequence sequence : query_.sequences) {
      for (std::size_t step = 0; step < std::min(measured_steps, sequence.length); ++step)
        is_measured[sequence.first + step] = true;
    }
    for (const auto& [row, cause] : unreadable_targets_) {
      if (is_measured[places_in_query_[row]]) throw InputError("{}", cause);
    }
    targets_.store().drain([&](std::size_t row, std::span<const double> values) {
      const std::size_t place = places_in_query_[row];
      for (std::size_t i = 0; i < values.size(); ++i)
        all[columns_.targets[i].group] = is_measured[place] ? values[i] : NAN;
      encoder.encode(row, all, query_.targets, place);
    });
  }

  Schema schema_;
  QueryColumns columns_;
  QueryOptions options_;
  Diagnostics& diagnostics_;  ///< Only until the rows are checked
  RawColumns inputs_, targets_;
  TextRows printed_;
  std::optional<InputEncoder> encoder_;  ///< Of independent rows
  Query query_;                          ///< Of sequences
  RowPlaces places_;
  Steps steps_;
  std::optional<Timeline> timeline_;
  std::vector<std::size_t> places_in_query_, bridges_;
  std::map<std::size_t, std::string> unreadable_targets_;  ///< Errors, should the rows be needed
};

/// Flat rows are taken as they come. Those with axes must have the model's.
void require_image(const Dims& image, const Origin& origin) {
  if (origin.row_shape.size() < 2 || origin.image() == image) return;
  throw InputError("{}: its rows aren't the model's images of {}, with the channels last",
                   origin.file, image_text(image));
}

}  // namespace

QueryRows QueryRows::whole(Query query) {
  const auto held = std::make_shared<Query>(std::move(query));
  return {held->rows, [held](Sequence) { return std::move(*held); }};
}

QueryRows read_query(const Schema& schema, RowReader& given, const Renames& renames,
                     DateOrder date_order, QueryOptions options, Diagnostics& diagnostics) {
  const auto resampled = resampled_for(schema, given, renames, date_order, diagnostics);
  RowReader& rows = resampled ? *resampled : given;
  if (schema.image) require_image(*schema.image, rows.origin());
  if (schema.sequences) options.spill = nullptr;
  const bool wants_targets =
      schema.sequences && schema.task == Task::regression && options.measured_steps > 0;
  const auto reader = std::make_shared<QueryReader>(
      schema, locate_query_columns(schema, rows, renames, wants_targets, diagnostics), options,
      diagnostics);
  reader->read_rows(rows, date_order);
  reader->settle_missing_cells();
  if (schema.sequences) return QueryRows::whole(std::move(*reader).sequences());
  reader->check_independent_rows();
  return {reader->rows(), std::bind_front(&QueryReader::independent_rows, reader), true};
}

}  // namespace nnrun
