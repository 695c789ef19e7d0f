#include "run/serving.hpp"

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "data/views/query_views.hpp"
#include "io/readers/sources.hpp"
#include "run/check/startup_check.hpp"
#include "run/devices/open.hpp"
#include "run/evaluation.hpp"

namespace nnrun {
namespace {

/// Its name has a `_` at its end if that of another column is the same.
void add_file_column(const Model& model, const std::string& file, Query& query) {
  const std::vector<TargetColumn> targets = model.targets();
  std::string name = "file";
  while (std::ranges::count(query.time, name, &TextColumn::name) > 0 ||
         std::ranges::count(targets, name, &TargetColumn::name) > 0)
    name += '_';
  query.time.push_back({name, std::vector(query.rows, file)});
}

}  // namespace

Job serving_settings(std::vector<Override> keys, bool scores) {
  constexpr std::string_view table_keys[] = {
      "data.delimiter",  "data.decimal",  "data.header",    "data.encoding",     "data.skip_rows",
      "data.date_order", "data.comments", "data.unit_rows", "data.missing_text", "data.row_names"};
  for (const auto& [key, value, where, memory] : keys) {
    if (scores && (key.starts_with("data.on_above") || key == "data.score_from")) continue;
    if (key.starts_with("backend.") || std::ranges::count(table_keys, key) > 0) continue;
    SettingBase{key, where.empty() ? "--set " + key : where}.refuse(
        fmt::format("{} has no use for this key", scores ? "evaluate" : "predict"));
  }
  keys.insert(keys.end(), {{"data.train", "unread"}, any_steps});
  return make_job(keys);
}

void require_classes(const Model& model) {
  if (model.ensembles.front().schema.task != Task::classification)
    throw InputError("--probabilities: the model predicts numbers, not classes");
}

Device open_device_for(const Model& model, const BackendSettings& backend, bool downcasts,
                       Observer& observer) {
  if (backend.devices->size() > 1) backend.devices.refuse("predict uses only one device");
  Device device = open_device(backend);
  for (const Type type : {Type::f32, Type::f64}) {
    if (model.has_type(type) || (downcasts && type == Type::f32))
      checking::check_arithmetic(device, type, observer);
  }
  return device;
}

std::vector<Source> query_sources(std::span<const std::string> paths, const Renames& columns) {
  std::vector<Source> sources;
  for (const std::string& path : paths) {
    std::vector<Source> own{{.file = path}};
    std::error_code absent;
    const bool is_a_file = exists(own[0].file, absent);
    if (!is_a_file && path.starts_with('{'))
      own = *make_job(std::array{Override{"data.train", path, "DATA"}}).data.train;
    if (!own[0].x.empty())
      throw InputError("DATA: give the array of inputs as a file, and no x or y");
    if (!is_a_file && own[0].join.empty() && path.find_first_of("*?[") != path.npos)
      own = expand_globs(own, {.key = "DATA"}, {});
    for (Source& source : own) {
      source.columns.insert(columns.begin(), columns.end());
      sources.push_back(std::move(source));
    }
  }
  return sources;
}

QueryLoader query_loader(const Source& source, const TableSettings& table) {
  return [&source, &table, was_read = false](const Schema& schema, QueryOptions how) mutable {
    if (source.memory) how.spill = nullptr;  // A caller with rows in memory expects no file.
    if (std::exchange(was_read, true) && !source.memory && is_other(source.file)) {
      throw InputError(
          "{}: this model's targets each read the data anew, so it can't be a pipe; give it as -",
          source.file.string());
    }
    return load_query(schema, source, how, table);
  };
}

void predict_sources(const Model& model, std::span<const Source> sources,
                     const TableSettings& table, const PredictOptions& options,
                     const Device& device, Observer& observer,
                     const std::function<void(Prediction)>& visit) {
  std::optional<std::vector<std::string>> header;
  for (const Source& source : sources) {
    predict(model, query_loader(source, table), options, device, observer, [&](Prediction piece) {
      std::vector<std::string> names;
      names.reserve(piece.query.time.size());
      for (const TextColumn& column : piece.query.time) names.push_back(column.name);
      if (header && names != *header) {
        throw InputError("{} and {} differ in which time and sequence columns they have",
                         sources.front().first_file().string(), source.first_file().string());
      }
      header = std::move(names);
      if (sources.size() > 1) add_file_column(model, source.first_file().string(), piece.query);
      visit(std::move(piece));
    });
  }
}

void add_rows(Stream& stream, const Source& source, const TableSettings& table,
              Observer& observer) {
  const DefaultFloatEnvironment environment;
  Diagnostics diagnostics;
  const Schema& schema = stream.schema();
  visit_query(source, schema, stream.kept_columns(), table, diagnostics,
              [&](RowReader& given, const Renames& renames) {
                const ModelView view(given, schema, renames, stream.kept_columns(),
                                     *table.date_order, false, diagnostics);
                stream.follow(view.rows(), renames, *table.date_order);
                while (view.rows().next()) stream.add_row();
                view.rows().finish();
                return true;
              });
  Remarks(observer).pass_on(diagnostics);
}

void serve(Stream& stream, const std::string& name, const ByteSource& input, const Renames& columns,
           const TableSettings& table, Observer& observer,
           const std::function<void(Prediction)>& visit) {
  const DefaultFloatEnvironment environment;
  Diagnostics diagnostics;
  bool has_new_rows = false;
  const auto catch_up = [&] {
    Remarks(observer).pass_on(std::exchange(diagnostics, {}));
    if (std::exchange(has_new_rows, false)) visit(stream.take());
  };
  const auto wait = [&](char* out, size_t size) {
    catch_up();
    return input(out, size);
  };
  const auto reader = open_live_query(name, wait, stream.schema(), columns, table, diagnostics);
  const ModelView view(*reader, stream.schema(), columns, stream.kept_columns(), *table.date_order,
                       true, diagnostics);
  stream.follow(view.rows(), columns, *table.date_order);
  try {
    for (; view.rows().next(); has_new_rows = true) stream.add_row();
  } catch (const InputError&) {
    catch_up();  // The rows above a bad one keep their predictions.
    throw;
  }
  reader->finish();
  Remarks(observer).pass_on(diagnostics);
  visit(stream.flush());
}

}  // namespace nnrun
