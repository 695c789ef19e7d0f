#include "data/query.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <optional>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "data/columns.hpp"
#include "data/encoder.hpp"
#include "data/files/decimal_mark.hpp"
#include "data/raw_columns.hpp"
#include "data/step_reader.hpp"

namespace nnrun {
namespace {

NamedColumns locate_inputs(const Schema& schema, const RowReader& reader,
                           const ColumnFinder& finder, Remarks& remarks) {
  const std::size_t width = reader.columns().size(), wanted = schema.inputs.size();
  const std::string& file = reader.origin().file;
  const auto absent = std::ranges::find_if(
      schema.inputs, [&](const InputColumn& input) { return !finder.find(input.name); });
  const bool by_position = absent != schema.inputs.end();
  const bool has_targets = schema.sequences && width == wanted + schema.targets.size();
  if (by_position && (reader.has_header() || (width != wanted && !has_targets))) {
    throw InputError("{}", finder.explain_absence(absent->name));
  }
  if (by_position) {
    remarks.warnings.push_back(
        file + ": its columns have no names, so they are taken as the model's inputs in order" +
        (has_targets ? ", then its targets" : ""));
  } else if (!reader.has_header() && width != wanted && width != wanted + schema.targets.size()) {
    remarks.warnings.push_back(fmt::format(
        "{}: it has {} unnamed columns, and the model uses {} of them", file, width, wanted));
  }
  NamedColumns columns;
  for (const InputColumn& input : schema.inputs) {
    columns.push_back(
        {input.name, by_position ? columns.size() : *finder.find(input.name), input.is_text()});
  }
  return columns;
}

/// A few rows show little of how they are written, but the training range is a second witness.
void check_decimals(const Schema& schema, const NamedColumns& inputs, const RowReader& reader,
                    Remarks& remarks) {
  std::vector<std::size_t> used;
  std::map<std::size_t, const InputColumn*> input_at;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].is_text) continue;
    used.push_back(inputs[i].position);
    input_at[inputs[i].position] = &schema.inputs[i];
  }
  for (const std::size_t column : doubtful_columns(reader, used)) {
    const DecimalDoubt& doubt = *reader.columns()[column].doubt;
    const auto meets_training = [&](const DecimalDoubt::Reading& reading) {
      return input_at[column]->low <= reading.high && reading.low <= input_at[column]->high;
    };
    if (meets_training(doubt.taken)) continue;
    if (meets_training(doubt.other)) {
      throw InputError(
          "{}",
          describe_doubt(reader, column, ", and only so does the column meet the training range"));
    }
    if (doubt.looks_misread) remarks.warnings.push_back(describe_doubt(reader, column));
  }
}

/// Counts the values that lie further outside the training range than that range is wide.
class RangeWatch {
 public:
  explicit RangeWatch(const Schema& schema) : inputs_(schema.inputs), outside_(inputs_.size()) {}

  void look_at(std::span<const double> values, const RowReader& reader) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const InputColumn& input = inputs_[i];
      const double beyond = std::max(input.low - values[i], values[i] - input.high);
      if (beyond > input.high - input.low && !input.is_text()) {
        outside_[i].add([&] { return fmt::format("{} at {}", values[i], reader.place()); });
      }
    }
  }

  void report(Remarks& remarks) const {
    constexpr std::size_t most_named = 5;
    std::size_t columns = 0;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (!outside_[i] || ++columns > most_named) continue;
      const std::string what =
          fmt::format("far outside the training range, {} to {}", inputs_[i].low, inputs_[i].high);
      remarks.warnings.push_back(fmt::format("column {}: {}", in_quotes(inputs_[i].name),
                                             outside_[i].describe("value", what)));
    }
    if (columns > most_named) {
      remarks.warnings.push_back(counted(columns - most_named, "more column") +
                                 " with values far outside the training range");
    }
  }

 private:
  const std::vector<InputColumn>& inputs_;
  std::vector<Tally> outside_;
};

class QueryReader {
 public:
  QueryReader(const Schema& schema, RowReader& reader, const Renames& renames,
              std::size_t measured_steps, Query& query)
      : schema_(schema),
        reader_(reader),
        query_(query),
        measured_steps_(measured_steps),
        finder_(reader, renames),
        inputs_(locate_inputs(schema, reader, finder_, query.remarks)),
        targets_(locate_targets()),
        time_(locate_labels(schema.time_columns)),
        sequence_(schema.sequence_column.empty() ? NamedColumns()
                                                 : locate_labels({schema.sequence_column})) {
    inputs_.locate(inputs_.columns(), reader.mapped_rows());
    places_.start_file(reader.origin());
    warn_of_mixed_records(renames);
    check_decimals(schema, inputs_.columns(), reader, query.remarks);
  }

  void read_rows(DateOrder date_order) {
    std::optional<StepReader> step_reader;
    if (schema_.sequences) {
      const bool has_time = time_.size() == schema_.time_columns.size();
      step_reader.emplace(reader_, has_time ? time_ : NamedColumns(), sequence_, date_order,
                          steps_);
    }
    RangeWatch ranges(schema_);
    for (; reader_.next(); ++query_.rows) {
      add_row();
      ranges.look_at(inputs_.row(), reader_);
      if (step_reader) step_reader->add_row(query_.answerable.back());
    }
    reader_.finish();
    if (step_reader) step_reader->finish();
    report_missing_inputs();
    ranges.report(query_.remarks);
  }

  void encode(Precision precision) {
    std::vector<std::size_t> place_of(query_.rows);
    std::iota(place_of.begin(), place_of.end(), 0);
    query_.output_rows = place_of;
    if (schema_.sequences) arrange(*schema_.sequences, place_of);

    const std::size_t needed = query_.rows * schema_.input_width() * element_size(precision);
    require_memory(needed - std::min(needed, inputs_.store().held_bytes()));
    query_.inputs = Matrix(precision, query_.rows, schema_.input_width());
    InputEncoder encoder(schema_, inputs_, places_);
    inputs_.store().drain([&](std::size_t row, std::span<const double> values) {
      encoder.encode(row, values, query_.inputs, place_of[row]);
    });
    encoder.warn_of_unknown_categories(query_.remarks);
    if (takes_targets()) encode_targets(precision, place_of);
  }

 private:
  bool takes_targets() const { return schema_.sequences && schema_.task == Task::regression; }

  NamedColumns locate_targets() {
    NamedColumns columns;
    if (!takes_targets() || measured_steps_ == 0) return columns;
    const std::size_t inputs = schema_.inputs.size(), width = reader_.columns().size();
    const bool by_position = !reader_.has_header() && width == inputs + schema_.targets.size();
    for (std::size_t i = 0; i < schema_.targets.size(); ++i) {
      const std::string& name = schema_.targets[i].name;
      const std::size_t position = finder_.find(name).value_or(by_position ? inputs + i : width);
      if (position < width && width > inputs) {
        columns.push_back({.name = name, .position = position, .group = i});
      } else {
        query_.absent_targets.push_back(name);
      }
    }
    return columns;
  }

  /// With two records side by side in a file, one's inputs may meet the other's outputs.
  void warn_of_mixed_records(const Renames& renames) {
    const Renames none;
    const ColumnFinder unrenamed(reader_, none);
    const auto is_renamed = [&](const NamedColumn& it) { return renames.contains(it.name); };
    const NamedColumns &inputs = inputs_.columns(), &targets = targets_.columns();
    const auto passed_over = std::ranges::find_if(inputs, [&](const NamedColumn& input) {
      return is_renamed(input) && unrenamed.find(input.name);
    });
    if (passed_over == inputs.end() || targets.empty() || std::ranges::any_of(targets, is_renamed))
      return;
    query_.remarks.warnings.push_back(fmt::format(
        "{} stands for {}, but the measured outputs are still those in {}; --column names "
        "others for them too",
        in_quotes(renames.at(passed_over->name)), in_quotes(passed_over->name),
        in_quotes(targets[0].name)));
  }

  /// The time or sequence columns that the file has, which are printed beside the answers.
  NamedColumns locate_labels(const std::vector<std::string>& names) {
    const bool has_only_inputs = reader_.columns().size() == schema_.inputs.size();
    NamedColumns columns;
    for (const std::string& name : names) {
      if (const auto position = finder_.find(name); position && !has_only_inputs) {
        columns.push_back({name, *position});
        query_.time.push_back({name});
      } else if (schema_.sequences && reader_.origin().steps == 0) {
        query_.remarks.warnings.push_back(
            fmt::format("{} has no column {}, so its rows are taken to follow each other",
                        reader_.origin().file, in_quotes(name)));
      }
    }
    return columns;
  }

  void add_row() {
    const bool complete = inputs_.read(reader_);
    const bool is_padding = reader_.is_padding();
    if (!complete && !is_padding) {
      incomplete_.add([&] {
        return fmt::format("{}, column {}", reader_.place(), in_quotes(inputs_.first_missing()));
      });
    }
    query_.answerable.push_back(complete || (schema_.missing == MissingRule::mean && !is_padding));
    inputs_.keep_row(reader_);
    try {
      targets_.read(reader_);
    } catch (const InputError& error) {
      unreadable_targets_.emplace(query_.rows, error.what());
    }
    targets_.keep_row(reader_);
    places_.add(reader_.line());
    auto printed = query_.time.begin();
    for (const NamedColumns* columns : {&time_, &sequence_}) {
      for (const NamedColumn& column : *columns)
        printed++->cells.emplace_back(reader_.text(column.position));
    }
  }

  void report_missing_inputs() {
    if (!incomplete_) return;
    if (schema_.missing == MissingRule::error) {
      throw InputError("{}, and the model was trained with data.missing = \"error\"",
                       incomplete_.describe("row", "with a missing input"));
    }
    query_.remarks.warnings.push_back(incomplete_.describe(
        "row",
        schema_.missing == MissingRule::mean ? "with a missing input filled with the training mean"
        : schema_.sequences ? "with a missing input left without an answer, which ends a sequence"
                            : "with a missing input left without an answer"));
  }

  /// Puts the sequences first, and then the rows that lack an input.
  void arrange(SequenceRule rule, std::vector<std::size_t>& place_of) {
    Timeline timeline(steps_, places_);
    timeline.cut_at_gaps(rule.max_gap);
    timeline.report_gaps(places_, query_.remarks);
    std::size_t next = 0, next_unusable = std::ranges::count(steps_.usable, true);
    for (const std::uint32_t row : timeline.order())
      place_of[row] = steps_.usable[row] ? next++ : next_unusable++;

    std::vector<std::size_t> last_rows;
    Tally cut;
    for (const Sequence stretch : timeline.stretches()) {
      const std::vector<Sequence> runs = timeline.usable_runs(stretch);
      for (const Sequence run : runs) {
        query_.sequences.push_back({place_of[timeline.rows_of(run).front()], run.length});
      }
      last_rows.push_back(place_of[timeline.rows_of(runs.empty() ? stretch : runs.back()).back()]);
      if (runs.size() > 1) cut.add([&] { return places_(timeline.rows_of(runs.back()).front()); });
    }
    if (rule.one_answer && cut) {
      query_.remarks.warnings.push_back(
          cut.describe("sequence", "answered only from the rows after a missing input"));
    }
    query_.output_rows = rule.one_answer ? last_rows : place_of;
    move_to_places(query_.answerable, place_of);
    for (TextColumn& column : query_.time) move_to_places(column.cells, place_of);
  }

  static void move_to_places(auto& items, std::span<const std::size_t> place_of) {
    auto given = std::move(items);
    items = decltype(given)(given.size());
    for (std::size_t row = 0; row < given.size(); ++row)
      items[place_of[row]] = std::move(given[row]);
  }

  void encode_targets(Precision precision, std::span<const std::size_t> place_of) {
    query_.targets = Matrix(precision, query_.rows, schema_.targets.size());
    TargetEncoder encoder(schema_, places_);
    constexpr double empty = std::numeric_limits<double>::quiet_NaN();
    std::vector<double> all(schema_.targets.size(), empty);
    std::vector<bool> is_measured(query_.rows);
    for (const Sequence sequence : query_.sequences) {
      for (std::size_t step = 0; step < std::min(measured_steps_, sequence.length); ++step)
        is_measured[sequence.first + step] = true;
    }
    for (const auto& [row, cause] : unreadable_targets_) {
      if (is_measured[place_of[row]]) throw InputError("{}", cause);
    }
    targets_.store().drain([&](std::size_t row, std::span<const double> values) {
      for (std::size_t i = 0; i < values.size(); ++i)
        all[targets_.columns()[i].group] = is_measured[place_of[row]] ? values[i] : empty;
      encoder.encode(row, all, query_.targets, place_of[row]);
    });
  }

  const Schema& schema_;
  RowReader& reader_;
  Query& query_;
  std::size_t measured_steps_;
  ColumnFinder finder_;
  RawColumns inputs_, targets_;
  NamedColumns time_, sequence_;
  RowPlaces places_;
  Steps steps_;
  Tally incomplete_;
  std::map<std::size_t, std::string> unreadable_targets_;  ///< Errors, should the rows be needed
};

}  // namespace

Query load_query(const Schema& schema, Precision precision, const std::filesystem::path& file,
                 const Renames& renames, const TableSettings& table, std::size_t measured_steps) {
  Query query;
  const auto rows = open_query(file, schema, renames, table, query.remarks);
  ColumnFinder(*rows, renames).check_renames(schema.column_names());
  QueryReader reader(schema, *rows, renames, measured_steps, query);
  reader.read_rows(*table.date_order);
  reader.encode(precision);
  return query;
}

}  // namespace nnrun
