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
#include "data/query_remarks.hpp"
#include "data/sampling.hpp"
#include "data/sequence_layout.hpp"
#include "data/step_reader.hpp"
#include "data/text_rows.hpp"
#include "data/views/query_views.hpp"

namespace nnrun {
namespace {

void warn_of_far_values(const Schema& schema, const RawColumns& inputs,
                        std::span<const ColumnSummary> whole, const RowPlaces& places,
                        Diagnostics& diagnostics) {
  constexpr std::size_t most_named = 5;
  std::map<std::size_t, Tally> outside;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const InputColumn& input = schema.inputs[i];
    if (!input.is_text() && (is_far(input, whole[i].low) || is_far(input, whole[i].high)))
      outside[i];
  }
  if (outside.empty()) return;
  inputs.store().for_each_row([&](std::size_t row, std::span<const double> values) {
    for (auto& [column, tally] : outside) {
      const double value = values[column];
      if (is_far(schema.inputs[column], value))
        tally.add([&] { return fmt::format("{} at {}", value, places(row)); });
    }
  });
  std::size_t columns = 0;
  for (const auto& [column, tally] : outside) {
    if (!tally || ++columns > most_named) continue;
    diagnostics.warnings.push_back(describe_far_values(schema.inputs[column], tally));
  }
  if (columns > most_named) {
    diagnostics.warnings.push_back(counted(columns - most_named, "more column") +
                                   " with values far outside the training range");
  }
}

/// Calls `visit(place, row, values)` for each of `rows`, whose `places` are in the file's order.
void for_each_listed(const RawColumns& columns, std::span<const std::uint32_t> rows,
                     std::span<const std::uint32_t> places, const auto& visit) {
  RowStore::Cursor cursor(columns.store());
  while (!places.empty()) {
    const std::size_t first = rows[places.front()];
    std::size_t end = first + 1;
    for (auto next = places.begin(); next != places.end() && rows[*next] <= end; ++next)
      end = rows[*next] + 1;
    cursor.for_each_piece(first, end, [&](RowStore::Rows some) {
      for (; !places.empty() && rows[places[0]] < some.first + some.count;
           places = places.subspan(1))
        visit(places[0], rows[places[0]], some[rows[places[0]] - some.first]);
    });
  }
}

class QueryReader {
 public:
  QueryReader(Schema schema, QueryColumns columns, QueryOptions options, Diagnostics& diagnostics)
      : schema_(std::move(schema)),
        columns_(std::move(columns)),
        options_(std::move(options)),
        diagnostics_(diagnostics),
        inputs_(columns_.inputs),
        targets_(columns_.targets),
        printed_(columns_.printed(), options_.spill) {
    inputs_.store().spill_to(options_.spill);
    targets_.store().spill_to(options_.spill);
    steps_.lists_records = schema_.sequences.has_value();
  }

  std::size_t rows() const { return steps_.usable.size(); }

  void read_rows(RowReader& reader, DateOrder date_order) {
    inputs_.locate(columns_.inputs, reader.mapped_rows());
    places_.start_file(reader.origin());
    const bool has_time = (schema_.sequences || options_.dates) && columns_.has_time(schema_);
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
    if (!has_time) return;
    const bool is_number = times[0].is_number;
    if (schema_.sequences) {
      settle_times(std::move(times[0]), date_order);
    } else {
      steps_.times = read_times(std::move(times[0]), columns_.time[0].name, {date_order, false},
                                places_, diagnostics_);
    }
    has_dates_ = options_.dates && are_dates(steps_.times, is_number);
  }

  void settle_missing_cells() {
    const std::vector<ColumnSummary> whole = summarize(inputs_, {}, false);
    blank_missing_codes(whole);
    warn_of_far_values(schema_, inputs_, whole, places_, diagnostics_);
    if (schema_.sequences) find_sequences(*schema_.sequences);
    const IncompleteRows incomplete = incomplete_rows(inputs_, steps_, places_);
    report_incomplete_rows(schema_, incomplete.tally, diagnostics_);
    if (schema_.fills_missing()) return;
    for (std::size_t row = 0; row < incomplete.marks.size(); ++row)
      steps_.usable[row] = steps_.usable[row] && !incomplete.marks[row];
  }

  void arrange_sequences() {
    layout_.emplace(*timeline_, steps_, schema_.sequences->one_prediction, places_, diagnostics_);
    timeline_.reset();
    steps_.records = std::vector<std::uint32_t>();
    if (!has_dates_) steps_.times = std::vector<double>();
    Tally too_short;
    for (const Sequence sequence : layout_->sequences()) {
      if (sequence.length <= options_.warmup)
        too_short.add([&] { return places_(layout_->row_at(sequence.first)); });
    }
    if (too_short)
      diagnostics_.warnings.push_back(describe_short_sequences(too_short, options_.warmup));
  }

  /// Scales each row once for nothing, so that all is said before the first is predicted.
  void check_rows() {
    encoder_.emplace(schema_, inputs_, places_, true);
    Matrix discarded(options_.precision, 1, schema_.stored_width());
    inputs_.store().for_each_row([&](std::size_t row, std::span<const double> values) {
      encoder_->encode(row, values, discarded, 0);
    });
    encoder_->warn_of_unknown_categories(diagnostics_);
    for (const auto& [row, cause] : unreadable_targets_) {
      if (options_.scores || is_fed_back(row)) throw InputError("{}", cause);
    }
    if (!options_.feeds_back(schema_)) return;
    discarded = Matrix(options_.precision, 1, schema_.targets.size());
    TargetEncoder encoder(schema_, places_);
    targets_.store().for_each_row([&](std::size_t row, std::span<const double> values) {
      if (is_fed_back(row)) encoder.encode(row, all_targets(values), discarded, 0);
    });
  }

  void list_labels() {
    std::vector<std::vector<std::string>> labels(schema_.targets.size());
    for (std::size_t i = 0; i < columns_.targets.size(); ++i)
      labels[columns_.targets[i].group] = targets_.words(i);
    labels_ = std::make_shared<decltype(labels)>(std::move(labels));
  }

  bool is_divisible() const { return !layout_ || (options_.reach && layout_->is_divisible()); }

  Query take(Sequence rows) {
    SequenceLayout::Piece piece =
        layout_ ? layout_->piece(rows, options_.reach.value_or(Reach())) : independent_rows(rows);
    Query& query = piece.query;
    std::vector<std::uint32_t> places(query.rows);
    std::iota(places.begin(), places.end(), 0);
    if (!std::ranges::is_sorted(piece.rows))
      std::ranges::sort(places, {}, [&](std::uint32_t place) { return piece.rows[place]; });

    require_memory(query.rows * schema_.stored_width() * element_size(options_.precision));
    query.inputs = Matrix(options_.precision, query.rows, schema_.stored_width());
    for_each_listed(inputs_, piece.rows, places,
                    [&](std::size_t place, std::size_t row, std::span<const double> values) {
                      encoder_->encode(row, values, query.inputs, place);
                    });
    if (options_.wants_targets(schema_)) add_targets(piece, places);
    query.time = printed_.take(rows);
    for (TextColumn& column : std::span(query.time).first(layout_ ? query.time.size() : 0)) {
      std::vector<std::string> given =
          std::exchange(column.cells, std::vector<std::string>(query.rows));
      for (const std::size_t place : query.output_rows)
        column.cells[place] = std::move(given[piece.rows[place] - rows.first]);
    }
    for (std::size_t place = 0; has_dates_ && place < query.rows; ++place)
      query.dates.push_back(steps_.times[piece.rows[place]]);
    return std::move(query);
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
    if (!is_number) blank_repeated_hours(steps_.times, steps_, places_, diagnostics_);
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

  SequenceLayout::Piece independent_rows(Sequence rows) const {
    SequenceLayout::Piece piece{.query = {.rows = rows.length}};
    piece.is_bridge.resize(rows.length);
    for (std::size_t row = rows.first; row < rows.end(); ++row) {
      piece.rows.push_back(static_cast<std::uint32_t>(row));
      piece.query.is_predicted.push_back(steps_.usable[row]);
      piece.query.output_rows.push_back(row - rows.first);
    }
    return piece;
  }

  bool is_fed_back(std::size_t row) const {
    return options_.feeds_back(schema_) && layout_->step_of(row) < options_.measured_steps;
  }

  /// From those that the file has. It lasts until the next call.
  std::span<const double> all_targets(std::span<const double> values) {
    all_targets_.assign(schema_.targets.size(), NAN);
    for (std::size_t i = 0; i < values.size(); ++i)
      all_targets_[columns_.targets[i].group] = values[i];
    return all_targets_;
  }

  void add_targets(SequenceLayout::Piece& piece, std::span<const std::uint32_t> places) {
    Query& query = piece.query;
    const std::size_t width = schema_.targets.size();
    const bool feeds_back = options_.feeds_back(schema_);
    const std::vector<double> none(width, NAN);
    TargetEncoder encoder(schema_, places_);
    query.absent_targets = columns_.absent_targets;
    query.labels = labels_;
    if (feeds_back) query.targets = Matrix(options_.precision, query.rows, width);
    if (options_.scores) query.measured.resize(query.rows * width);
    const auto add = [&](std::size_t place, std::size_t row, std::span<const double> values) {
      values = piece.is_bridge[place] ? none : all_targets(values);
      if (options_.scores) std::ranges::copy(values, &query.measured[place * width]);
      if (feeds_back) encoder.encode(row, is_fed_back(row) ? values : none, query.targets, place);
    };
    for_each_listed(targets_, piece.rows, places, add);
  }

  Schema schema_;
  QueryColumns columns_;
  QueryOptions options_;
  Diagnostics& diagnostics_;  ///< Only until the rows are checked
  RawColumns inputs_, targets_;
  TextRows printed_;
  std::optional<InputEncoder> encoder_;
  RowPlaces places_;
  Steps steps_;
  std::optional<Timeline> timeline_;
  std::optional<SequenceLayout> layout_;
  bool has_dates_ = false;
  decltype(Query::labels) labels_;
  std::vector<double> all_targets_;
  std::map<std::size_t, std::string> unreadable_targets_;  ///< Errors, should the rows be needed
};

}  // namespace

QueryRows QueryRows::whole(Query query) {
  const auto held = std::make_shared<Query>(std::move(query));
  return {held->rows, [held](Sequence) { return std::move(*held); }};
}

QueryRows read_query(const Schema& schema, RowReader& given, const Renames& renames,
                     DateOrder date_order, const QueryOptions& options, Diagnostics& diagnostics) {
  const ModelView view(given, schema, renames, options.keep, date_order, false, diagnostics);
  RowReader& rows = view.rows();
  const auto reader = std::make_shared<QueryReader>(
      schema, locate_query_columns(schema, rows, renames, options, diagnostics), options,
      diagnostics);
  reader->read_rows(rows, date_order);
  reader->settle_missing_cells();
  if (schema.sequences) reader->arrange_sequences();
  if (options.scores) reader->list_labels();
  reader->check_rows();
  return {reader->rows(), std::bind_front(&QueryReader::take, reader), reader->is_divisible()};
}

}  // namespace nnrun
