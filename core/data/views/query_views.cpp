#include "data/views/query_views.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "data/columns.hpp"
#include "data/unicode.hpp"
#include "data/views/forwarding_reader.hpp"
#include "data/views/join.hpp"
#include "data/views/live_resampler.hpp"
#include "data/views/resample.hpp"

namespace nnrun {
namespace {

bool is_named_after_one(const std::filesystem::path& file, const auto& columns) {
  return std::ranges::any_of(
      columns, [name = folded(channel_name(file))](auto& it) { return folded(it.name) == name; });
}

bool has_inputs(const RowReader& rows, const Schema& schema) {
  const Renames none;
  const ColumnFinder finder(rows, none);
  return std::ranges::all_of(schema.inputs, [&](const InputColumn& it) {
    return finder.find(it.name) || finder.find_calendar(it.name, {});
  });
}

/// Columns without names: the time, the inputs, and perhaps the targets.
class InModelOrder : public ForwardingReader {
 public:
  InModelOrder(RowReader& inner, std::span<const std::string> names) : ForwardingReader(inner) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i].name = names[i];
      columns_[i].is_named = true;
    }
    has_header_ = true;
  }
};

/// Null where the rows' own names will do, or nothing would help.
std::unique_ptr<RowReader> named_for(const Schema& schema, RowReader& rows,
                                     const FrameRequest& request, Diagnostics& diagnostics) {
  if (schema.time_columns.empty() || has_inputs(rows, schema)) return nullptr;
  const std::string& file = rows.origin().file;
  if (is_named_after_one(file, schema.inputs) || is_named_after_one(file, schema.targets)) {
    std::unique_ptr<RowReader> channel = open_channel(rows, request);
    if (channel == nullptr || has_inputs(*channel, schema)) return channel;
    throw InputError("{} is only one of the model's channels; give them all, with --join", file);
  }
  const std::vector<std::string> names = schema.column_names();
  const std::size_t width = rows.columns().size();
  if (rows.has_header() || schema.time_columns.size() > 1 || !schema.sequence_column.empty() ||
      (width != names.size() && width != 1 + schema.inputs.size()))
    return nullptr;
  const FileColumn& first = rows.columns().front();
  const bool is_like_first_input = !schema.inputs.empty() && schema.inputs[0].high >= 1e8;
  if (first.kind != CellKind::date && (!first.is_like_unix_time || is_like_first_input))
    return nullptr;
  diagnostics.warnings.push_back(
      file + ": its columns have no names, so they are taken as the time and the model's inputs" +
      (width == names.size() ? ", then its targets" : ""));
  return std::make_unique<InModelOrder>(rows, names);
}

}  // namespace

FrameRequest request_of(const Schema& schema, const Renames& renames,
                        std::span<const std::string> keep, DateOrder date_order) {
  FrameRequest request{
      .date_order = date_order, .resampling = schema.resampling, .finds_codes = schema.finds_codes};
  const auto renamed = [&](const std::string& name) {
    return renames.contains(name) ? renames.at(name) : name;
  };
  for (const std::string& name : schema.column_names()) request.used.push_back({renamed(name)});
  for (const std::string& name : keep) request.used.push_back({name});
  for (const std::string& name : schema.time_columns) request.time.push_back({renamed(name)});
  for (const std::string& name : {schema.resampling.group, schema.sequence_column}) {
    if (!name.empty()) request.series = {{renamed(name)}};
  }
  for (const std::string& name : schema.resampling.ignored) request.ignored.push_back({name});
  for (const InputColumn& input : schema.inputs) {
    if (input.is_text()) request.text.push_back({renamed(input.name)});
    request.missing_codes[renamed(input.name)] = input.missing_codes;
  }
  for (const TargetColumn& target : schema.targets) {
    if (schema.task == Task::classification) request.text.push_back({renamed(target.name)});
    request.missing_codes[renamed(target.name)] = target.missing_codes;
  }
  request.resampling.aggregates.clear();
  for (const auto& [name, aggregate] : schema.resampling.aggregates)
    request.resampling.aggregates[renamed(name)] = aggregate;
  return request;
}

Source joined_for(const Schema& schema, std::vector<Source> files) {
  Source all{.columns = files.front().columns};
  for (Source& file : files) {
    if (!file.join.empty()) throw InputError("--join: DATA is a join already");
    file.columns.clear();
  }
  std::ranges::stable_partition(
      files, [&](const Source& it) { return is_named_after_one(it.file, schema.inputs); });
  all.join = std::move(files);
  return all;
}

ModelView::ModelView(RowReader& rows, const Schema& schema, const Renames& renames,
                     std::span<const std::string> keep, DateOrder date_order, bool is_live,
                     Diagnostics& diagnostics)
    : given_(rows) {
  const bool is_a_view = std::ranges::any_of(rows.columns(), &FileColumn::is_time);
  if (is_a_view || (schema.time_columns.empty() && !schema.resampling)) return;
  const FrameRequest request = request_of(schema, {}, keep, date_order);
  if (renames.empty()) named_ = named_for(schema, rows, request, diagnostics);
  if (!schema.resampling) return;
  RowReader& named = this->rows();
  const std::vector<std::size_t> time_columns = find_time_columns(named, renames, request);
  if (time_columns.empty()) {
    diagnostics.warnings.push_back(rows.origin().file +
                                   " has no time, so its rows are taken to be resampled already");
  } else if (is_live) {
    resampled_ = resample_live(named, renames, time_columns, request, schema, diagnostics);
  } else {
    Frame frame = read_frame(named, renames, time_columns, request, diagnostics);
    resample(frame, request, diagnostics);
    resampled_ = open_frame(std::move(frame));
  }
}

}  // namespace nnrun
