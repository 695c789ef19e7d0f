#include "data/query_columns.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "data/columns.hpp"

namespace nnrun {
namespace {

/// A table's columns may be called x2 and x1, which says nothing of an array's.
bool has_chance_names(const Schema& schema, const RowReader& reader, const ColumnFinder& finder) {
  if (reader.has_header() || reader.origin().has_lines || has_array_names(schema)) return false;
  std::vector<std::size_t> positions;
  positions.reserve(schema.inputs.size());
  for (const InputColumn& input : schema.inputs)
    positions.push_back(finder.find(input.name).value_or(schema.inputs.size()));
  return !std::ranges::is_sorted(positions) && std::ranges::max(positions) < positions.size();
}

/// If so, the array is as wide as that of training, and the model left the other columns out then.
bool uses_last_input(const Schema& schema, const RowReader& reader, const ColumnFinder& finder) {
  const auto inputs = std::ranges::count(reader.columns(), false, &FileColumn::is_target);
  return std::ranges::any_of(schema.inputs, [&](const InputColumn& it) {
    return finder.find(it.name) == static_cast<std::size_t>(inputs) - 1;
  });
}

NamedColumns locate_inputs(const Schema& schema, const RowReader& reader,
                           const ColumnFinder& finder, const Renames& renames,
                           Diagnostics& diagnostics) {
  const std::size_t width = reader.columns().size(), wanted = schema.inputs.size();
  const std::string& file = reader.origin().file;
  const auto part_of_a_time = [&](const InputColumn& input) {
    return input.is_text() ? finder.find_calendar(input.name, schema.date_order) : std::nullopt;
  };
  const auto absent = std::ranges::find_if(schema.inputs, [&](const InputColumn& input) {
    return !finder.find(input.name) && !part_of_a_time(input);
  });
  const bool has_targets = width == wanted + schema.targets.size() &&
                           (schema.sequences || reader.columns().back().is_target);
  const bool fits = !reader.has_header() && (width == wanted || has_targets);
  const bool lacks_one = absent != schema.inputs.end();
  if (lacks_one && !fits) throw InputError("{}", finder.explain_absence(absent->name));
  const bool by_position =
      lacks_one || (fits && renames.empty() && has_chance_names(schema, reader, finder));
  // A text file could have had a header. An array has no other way to give the inputs.
  const bool is_array = !reader.origin().has_lines;
  const bool is_plain = is_array && (width == wanted || reader.columns().back().is_target);
  if (by_position && !is_plain) {
    diagnostics.warnings.push_back(
        file + ": its columns have no names, so they are taken as the model's inputs in order" +
        (has_targets ? ", then its targets" : ""));
  } else if (!reader.has_header() && width != wanted && width != wanted + schema.targets.size() &&
             !(is_array && uses_last_input(schema, reader, finder))) {
    diagnostics.warnings.push_back(fmt::format(
        "{}: it has {} unnamed columns, and the model uses {} of them", file, width, wanted));
  }
  NamedColumns columns;
  for (const InputColumn& input : schema.inputs) {
    if (const auto part = by_position ? std::nullopt : part_of_a_time(input)) {
      columns.push_back(*part);
      continue;
    }
    columns.push_back(
        {input.name, by_position ? columns.size() : *finder.find(input.name), input.is_text()});
  }
  return columns;
}

/// A few rows show little of how they are written, but the training range is a second witness.
void check_decimals(const Schema& schema, const NamedColumns& inputs, const RowReader& reader) {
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
    if (doubt.looks_misread) throw InputError("{}", describe_doubt(reader, column));
  }
}

void locate_targets(const Schema& schema, const RowReader& reader, const ColumnFinder& finder,
                    QueryColumns& found) {
  const std::size_t inputs = schema.inputs.size(), width = reader.columns().size();
  const bool by_position = !reader.has_header() && width == inputs + schema.targets.size();
  for (std::size_t i = 0; i < schema.targets.size(); ++i) {
    const std::string& name = schema.targets[i].name;
    const std::size_t position = finder.find(name).value_or(by_position ? inputs + i : width);
    if (position < width && (reader.has_header() || width > inputs)) {
      found.targets.push_back({name, position, schema.task == Task::classification, i});
    } else {
      found.absent_targets.push_back(name);
    }
  }
}

/// With two records side by side in a file, one's inputs may meet the other's outputs.
void ask_about_mixed_records(const QueryColumns& found, const RowReader& reader,
                             const Renames& renames) {
  const Renames none;
  const ColumnFinder unrenamed(reader, none);
  const auto is_renamed = [&](const NamedColumn& it) { return renames.contains(it.name); };
  const auto passed_over = std::ranges::find_if(found.inputs, [&](const NamedColumn& input) {
    return is_renamed(input) && unrenamed.find(input.name);
  });
  if (passed_over == found.inputs.end() || found.targets.empty() ||
      std::ranges::any_of(found.targets, is_renamed))
    return;
  throw InputError(
      "{0} stands for {1}, so the measured outputs may be another record's too; name their column "
      "with --column {2}=NAME, even if it is {2}",
      in_quotes(renames.at(passed_over->name)), in_quotes(passed_over->name),
      found.targets[0].name);
}

/// Those of `names` that the file has.
NamedColumns locate_labels(const std::vector<std::string>& names, const Schema& schema,
                           const RowReader& reader, const ColumnFinder& finder) {
  NamedColumns columns;
  if (!reader.has_header() && reader.columns().size() == schema.inputs.size()) return columns;
  for (const std::string& name : names) {
    if (const auto position = finder.find(name)) columns.push_back({name, *position});
  }
  return columns;
}

NamedColumns locate_kept(const std::vector<std::string>& names, const Schema& schema,
                         const ColumnFinder& finder) {
  NamedColumns columns;
  for (const std::string& name : names) {
    const std::optional<std::size_t> position = finder.find(name);
    if (!position) throw InputError("--keep: {}", finder.explain_absence(name));
    const auto target = std::ranges::find(
        schema.targets, position, [&](const TargetColumn& it) { return finder.find(it.name); });
    columns.push_back(
        {target == schema.targets.end() ? name : target->name + "_measured", *position});
  }
  return columns;
}

/// Flat rows are taken as they come. Those with axes must have the model's.
void require_image(const Dims& image, const Origin& origin) {
  if (origin.row_shape.size() < 2 || origin.image() == image) return;
  throw InputError("{}: its rows aren't the model's images of {}, with the channels last",
                   origin.file, image_text(image));
}

}  // namespace

bool has_array_names(const Schema& schema) {
  const auto is_an_arrays = [](const auto& column) {
    const std::string& name = column.name;
    return name.size() > 1 && (name[0] == 'x' || name[0] == 'y') &&
           name.find_first_not_of("0123456789", 1) == name.npos;
  };
  return std::ranges::all_of(schema.inputs, is_an_arrays) &&
         std::ranges::all_of(schema.targets, is_an_arrays);
}

NamedColumns QueryColumns::printed() const {
  NamedColumns all;
  for (const NamedColumns* columns : {&kept, &time, &sequence}) {
    for (const NamedColumn& column : *columns) {
      if (std::ranges::count(all, column.position, &NamedColumn::position) == 0)
        all.push_back(column);
    }
  }
  return all;
}

QueryColumns locate_query_columns(const Schema& schema, const RowReader& reader,
                                  const Renames& renames, const QueryOptions& options,
                                  Diagnostics& diagnostics) {
  if (schema.image) require_image(*schema.image, reader.origin());
  const std::vector<std::string> names = schema.column_names();
  const ColumnFinder finder(reader, renames, names);
  finder.check_renames(names);
  QueryColumns found{.inputs = locate_inputs(schema, reader, finder, renames, diagnostics),
                     .time = locate_labels(schema.time_columns, schema, reader, finder)};
  if (!schema.sequence_column.empty())
    found.sequence = locate_labels({schema.sequence_column}, schema, reader, finder);
  found.kept = locate_kept(options.keep, schema, finder);
  if (options.scores || (options.feeds_back(schema) && options.measured_steps > 0))
    locate_targets(schema, reader, finder, found);
  if (options.scores && found.targets.empty()) {
    throw InputError("{}. Scores need the measured targets; if other files hold them, add --join",
                     finder.explain_absence(schema.targets.front().name));
  }
  ask_about_mixed_records(found, reader, renames);
  check_decimals(schema, found.inputs, reader);
  if (!schema.sequences || !(reader.origin().has_lines || reader.has_header())) return found;

  if (!schema.sequence_column.empty() && found.sequence.empty()) {
    throw InputError(
        "{}. The model needs it to tell sequences apart: add it, or name another with --column",
        finder.explain_absence(schema.sequence_column));
  }
  if (found.time.size() < schema.time_columns.size()) {
    diagnostics.warnings.push_back(
        fmt::format("{} lacks the time, {}, so its rows are taken to follow each other",
                    reader.origin().file, listed_columns(schema.time_columns)));
  }
  return found;
}

}  // namespace nnrun
