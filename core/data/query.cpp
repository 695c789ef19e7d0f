#include "data/query.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "data/columns.hpp"
#include "data/encoder.hpp"
#include "data/raw_columns.hpp"

namespace nnrun {
namespace {

NamedColumns locate_inputs(const Schema& schema, const RowReader& reader,
                           const ColumnFinder& finder, Remarks& remarks) {
  const std::size_t width = reader.columns().size(), wanted = schema.inputs.size();
  const std::string& file = reader.origin().file;
  const auto absent = std::ranges::find_if(
      schema.inputs, [&](const InputColumn& input) { return !finder.find(input.name); });
  const bool by_position = absent != schema.inputs.end();
  if (by_position && (reader.has_header() || width != wanted)) {
    throw InputError("{}", finder.explain_absence(absent->name));
  }
  if (by_position) {
    remarks.warnings.push_back(
        file + ": its columns have no names, so they are taken as the model's inputs in order");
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

}  // namespace

Query load_query(const Schema& schema, Precision precision, const std::filesystem::path& file,
                 const Renames& renames, const TableSettings& table) {
  Query query;
  const auto reader = open_source({.file = file}, table, query.remarks);
  const ColumnFinder finder(*reader, renames);
  finder.check_renames(schema.column_names());

  RawColumns inputs(locate_inputs(schema, *reader, finder, query.remarks));
  std::vector<std::size_t> time_positions;
  const bool has_only_inputs = reader->columns().size() == schema.inputs.size();
  for (const std::string& name : schema.time_columns) {
    if (const auto position = finder.find(name); position && !has_only_inputs) {
      time_positions.push_back(*position);
      query.time.push_back({name});
    }
  }

  RowPlaces places;
  places.start_file(reader->origin());
  RangeWatch ranges(schema);
  Tally gaps;
  for (; reader->next(); ++query.rows) {
    const bool complete = inputs.read(*reader);
    if (!complete) {
      gaps.add([&] {
        return fmt::format("{}, column {}", reader->place(), in_quotes(inputs.first_missing()));
      });
    }
    query.answerable.push_back(complete || schema.missing == MissingRule::mean);
    query.output_rows.push_back(query.rows);
    ranges.look_at(inputs.row(), *reader);
    inputs.keep_row();
    places.add(reader->line());
    for (std::size_t i = 0; i < time_positions.size(); ++i) {
      query.time[i].cells.emplace_back(reader->text(time_positions[i]));
    }
  }
  reader->finish();
  if (gaps && schema.missing == MissingRule::error) {
    throw InputError("{}, and the model was trained with data.missing = \"error\"",
                     gaps.describe("row", "with a missing input"));
  }
  if (gaps) {
    query.remarks.warnings.push_back(
        gaps.describe("row", schema.missing == MissingRule::mean
                                 ? "with a missing input filled with the training mean"
                                 : "with a missing input left without an answer"));
  }
  ranges.report(query.remarks);

  require_memory(query.rows * schema.input_width() * element_size(precision));
  query.inputs = Matrix(precision, query.rows, schema.input_width());
  InputEncoder encoder(schema, inputs, places);
  inputs.store().drain([&](std::size_t row, std::span<const double> values) {
    encoder.encode(row, values, query.inputs, row);
  });
  encoder.warn_of_unknown_categories(query.remarks);
  return query;
}

}  // namespace nnrun
