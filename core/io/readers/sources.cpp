#include <algorithm>

#include <map>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/memory.hpp"
#include "data/memory_table.hpp"
#include "data/views/query_views.hpp"
#include "data/views/source_views.hpp"
#include "io/matlab/mat_file.hpp"
#include "io/readers/archive_table.hpp"
#include "io/readers/orientation.hpp"
#include "io/readers/sources.hpp"
#include "io/readers/workbook.hpp"

namespace nnrun {
namespace {

void refuse_other_formats(InputFile& file) {
  constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"\xD0\xCF\x11\xE0",
       "an old .xls workbook, or one with a password; save it as .xlsx without one, or as CSV"},
      {"\x89HDF", "an HDF5 file; save its arrays with numpy.savez, or a table as CSV"},
      {"PAR1\x15",
       "a Parquet file; convert it with pandas.read_parquet(FILE).to_csv(\"t.csv\", index=False)"},
      {"\xFD\x37zXZ", "packed with xz; unpack it, or use gzip"},
      {"\x28\xB5\x2F\xFD", "packed with zstd; unpack it, or use gzip"},
      {"BZh91AY", "packed with bzip2; unpack it, or use gzip"}};
  if (file.peek().empty()) throw InputError("{}: the file is empty", file.name());
  for (const auto& [magic, format] : formats) {
    if (file.peek().starts_with(magic)) throw InputError("{}: this is {}", file.name(), format);
  }
}

WantedColumns renamed(WantedColumns wanted, const Renames& renames) {
  for (auto* names : {&wanted.names, &wanted.text_names}) {
    for (std::string& name : *names) name = renames.contains(name) ? renames.at(name) : name;
  }
  return wanted;
}

/// A file of any format: a workbook, an archive of arrays, or else one table or array.
class OpenedFile {
 public:
  OpenedFile(const std::filesystem::path& path, const Source& source)
      : file_(std::make_unique<InputFile>(path)), source_(&source) {
    if (is_mat_file(file_->peek())) {
      archive_ = open_mat(*file_, std::array{source.x_variable, source.y_variable, source.sheet});
    } else if (is_zip(file_->peek())) {
      workbook_.emplace(*file_);
      if (!is_document(*workbook_)) archive_ = open_zip(*std::exchange(workbook_, std::nullopt));
    }
    if (archive_ || workbook_) file_ = archive_ ? archive_->only_table() : nullptr;
    if (!file_) return;
    archive_.reset();
    refuse_other_formats(*file_);
  }

  const Archive* archive() const { return archive_.get(); }

  /// Null where the file holds arrays, and no columns with names.
  std::unique_ptr<RowReader> table(TableSettings settings, WantedColumns wanted,
                                   Diagnostics& diagnostics) {
    const Source& source = *source_;
    wanted = renamed(std::move(wanted), source.columns);
    if (archive_) {
      const auto table = table_of(*archive_, source.sheet, wanted, diagnostics);
      return table ? open_memory(*table, {DataSettings{.table = std::move(settings)}}) : nullptr;
    }
    if (workbook_) file_ = open_sheet(*workbook_, source.sheet, wanted, settings, diagnostics);
    if (is_array(file_->peek())) return nullptr;
    if (!workbook_ && !source.sheet.empty()) refuse_name(source.sheet);
    if (source.samples == Samples::columns)
      throw InputError("{}: a text table's samples are its rows", file_->name());
    if (!workbook_ && is_arff(file_->peek())) return open_arff(std::move(file_), settings);
    return open_table(std::move(file_), settings, wanted, diagnostics);
  }

  /// Empty unless it is a text table whose cells take little of the memory that is left.
  KeptTable kept(const ReadOptions& options) {
    constexpr size_t most_growth = 16, share_of_memory = 4;
    if (!file_ || is_array(file_->peek()) || is_arff(file_->peek()) ||
        file_->most_left() > memory_left() / share_of_memory / most_growth)
      return {};
    return keep_table(std::move(file_), options.settings.table, options.wanted);
  }

  FileArray array(const std::string& variable, Samples likely) {
    if (archive_) return archive_->open(variable, *source_, likely);
    if (workbook_)
      throw InputError("{}: a workbook holds tables, and no x or y", workbook_->name());
    if (!variable.empty()) refuse_name(variable);
    return FileArray(std::move(file_));
  }

 private:
  [[noreturn]] void refuse_name(const std::string& name) const {
    throw InputError(
        "{} has no variable or sheet \"{}\"; only .mat and .npz files and workbooks have those",
        file_->name(), name);
  }

  std::unique_ptr<InputFile> file_;
  const Source* source_;
  std::unique_ptr<Archive> archive_;
  std::optional<ZipFile> workbook_;
};

WantedColumns wanted_by(const Schema& schema) {
  WantedColumns wanted{schema.column_names()};
  for (const InputColumn& input : schema.inputs) {
    if (input.is_text()) wanted.text_names.push_back(input.name);
    if (const auto source = calendar_source(input.name)) wanted.names.push_back(source->first);
  }
  for (const TargetColumn& target : schema.targets) {
    if (schema.task == Task::classification) wanted.text_names.push_back(target.name);
  }
  return wanted;
}

/// Takes ":X" and ":X:columns" off a path that doesn't exist as it stands.
Source split_query_path(const std::filesystem::path& path) {
  Source source{.file = path};
  std::error_code ignored;
  std::string file = path.string();
  std::vector<std::string> words;
  while (words.size() < 2 && !std::filesystem::exists(file, ignored) &&
         file.rfind(':') != file.npos) {
    words.push_back(file.substr(file.rfind(':') + 1));
    file.erase(file.rfind(':'));
  }
  if (words.empty() || !std::filesystem::exists(file, ignored)) return source;
  source.file = file;
  if (words[0] == "rows" || words[0] == "columns") {
    source.samples = words[0] == "rows" ? Samples::rows : Samples::columns;
    words.erase(words.begin());
  }
  if (words.size() > 1)
    throw InputError("{}: expected FILE:VARIABLE:rows or :columns", path.string());
  if (!words.empty()) source.sheet = words[0];
  return source;
}

std::string variable_for_model(const Archive& archive, const Schema& schema,
                               Diagnostics& diagnostics) {
  if (archive.variables().size() == 1) return "";
  std::vector<std::string> fitting;
  for (const Variable& it : archive.variables()) {
    const Extents reversed(it.shape.rbegin(), it.shape.rend());
    if (fits_model(it.shape, schema) || fits_model(reversed, schema)) fitting.push_back(it.name);
  }
  if (fitting.size() != 1) {
    throw InputError("{0} holds {1}; name the one with the model's inputs as in {0}:{2}",
                     archive.name(), archive.list_variables(), fitting.empty() ? "X" : fitting[0]);
  }
  diagnostics.notes.push_back(fmt::format(
      "{}: the inputs are taken from {}, which alone has their size", archive.name(), fitting[0]));
  return fitting[0];
}

/// Their samples are rows, unless the source says otherwise.
std::vector<FileArray> arrays_in_memory(const Source& source, Diagnostics& diagnostics) {
  const MemoryTable& table = *source.memory;
  std::vector<FileArray> arrays;
  arrays.reserve(table.arrays.size());
  for (const MemoryArray& array : table.arrays) {
    arrays.push_back(array.labels.empty()
                         ? FileArray(table, array)
                         : FileArray("the y of " + table.name, array.labels, table.file));
  }
  orient(arrays, source.samples == Samples::columns ? source.samples : Samples::rows, diagnostics);
  return arrays;
}

std::vector<FileArray> arrays_in_files(OpenedFile file, const Source& source,
                                       Diagnostics& diagnostics) {
  const Archive* archive = source.y_variable.empty() ? nullptr : file.archive();
  const Samples likely =
      archive ? steps_axis_of(archive->find(source.x_variable), archive->find(source.y_variable))
              : Samples::automatic;
  std::vector<FileArray> arrays;
  arrays.push_back(file.array(source.file.empty() ? source.x_variable : source.sheet, likely));
  if (!source.y.empty()) {
    if (source.y != source.x || !file.archive()) file = OpenedFile(source.y, source);
    arrays.push_back(file.array(source.y_variable, likely));
  }
  orient(arrays, source.samples, diagnostics);
  return arrays;
}

std::unique_ptr<RowReader> open_source(const Source& source, const ReadOptions& options,
                                       Diagnostics& diagnostics) {
  const DataSettings& settings = options.settings;
  std::vector<FileArray> arrays;
  if (source.memory) {
    if (source.memory->arrays.empty()) return open_memory(*source.memory, options);
    arrays = arrays_in_memory(source, diagnostics);
  } else {
    OpenedFile file(source.file.empty() ? source.x : source.file, source);
    if (!source.file.empty()) {
      if (auto table = file.table(settings.table, options.wanted, diagnostics)) return table;
    }
    arrays = arrays_in_files(std::move(file), source, diagnostics);
  }
  ArrayLayout layout = source.layout;
  if (layout == ArrayLayout::automatic) {
    const bool has_steps = settings.needs.is_sequential && arrays[0].shape().size() == 3;
    layout = has_steps && !settings.is_format1 ? ArrayLayout::sequences : ArrayLayout::rows;
    if (has_steps && layout == ArrayLayout::rows) {
      diagnostics.warnings.push_back(
          arrays[0].name() +
          ": as at this run's start, its first axis is the steps of one "
          "sequence; a new run reads it as sequences x steps x features");
    }
  }
  const bool may_be_classes = (!settings.task.is_set() || *settings.task == Task::classification) &&
                              !settings.targets.given() &&
                              std::ranges::count(options.wanted.names, "y2") == 0;
  return open_arrays(std::move(arrays), layout, settings.needs.has_one_prediction, may_be_classes);
}

std::unique_ptr<RowReader> open_query_file(const std::filesystem::path& path, const Schema& schema,
                                           const Renames& renames, const TableSettings& settings,
                                           Diagnostics& diagnostics) {
  Source source = split_query_path(path);
  source.columns = renames;
  source.layout = schema.array_layout;
  OpenedFile file(source.file, source);
  // A model of arrays has names that no variable is likely to share.
  const auto is_first_input = [](const Variable& it) { return it.name == "x1" || it.is_table; };
  const bool wants_arrays = file.archive() && !schema.inputs.empty() &&
                            schema.inputs[0].name == "x1" && renames.empty() &&
                            std::ranges::none_of(file.archive()->variables(), is_first_input);
  if (auto table = wants_arrays ? nullptr : file.table(settings, wanted_by(schema), diagnostics))
    return table;
  if (file.archive() && source.sheet.empty())
    source.sheet = variable_for_model(*file.archive(), schema, diagnostics);
  const Samples likely = file.archive() ? steps_axis_of(file.archive()->find(source.sheet), schema)
                                        : Samples::automatic;
  std::vector<FileArray> arrays;
  const FileArray& array = arrays.emplace_back(file.array(source.sheet, likely));
  if (source.samples == Samples::automatic && !array.is_oriented()) {
    source.samples = samples_for_model(array, schema);
    if (source.samples == Samples::columns) {
      diagnostics.notes.push_back(fmt::format("{} is {}, so the samples are columns", array.name(),
                                              shape_text(array.shape())));
    }
  }
  orient(arrays, source.samples, diagnostics);
  return open_arrays(std::move(arrays), schema.array_layout, false, false);
}

class JobReader {
 public:
  void operator()(std::span<const Source> sources, const SettingBase& key,
                  const ReadOptions& options, Diagnostics& diagnostics,
                  const TableVisitor& visit) const {
    for (const Source& source : expand_globs(sources, key, options.settings)) {
      if (!visit(*open(source, key, options, diagnostics), source.columns)) return;
    }
  }

 private:
  struct File {
    int readings = 0;
    KeptTable table;
  };

  std::unique_ptr<RowReader> open(const Source& source, const SettingBase& key,
                                  const ReadOptions& options, Diagnostics& diagnostics) const {
    constexpr int first_kept_reading = 4;
    // Each target has its own renames, and those help to find the header.
    if (!source.memory && !source.file.empty() && source.columns.empty() &&
        source.samples != Samples::columns) {
      File& file = (*files_)[{key.key, source.file}];
      if (++file.readings == first_kept_reading)
        file.table = OpenedFile(source.file, source).kept(options);
      if (file.table) return file.table(diagnostics);
    }
    return open_source(source, options, diagnostics);
  }

  using Files = std::map<std::pair<std::string, std::filesystem::path>, File>;
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
};

std::unique_ptr<RowReader> open_whole_query(const Source& source, const Schema& schema,
                                            const TableSettings& table, Diagnostics& diagnostics) {
  if (!source.memory)
    return open_query_file(source.file, schema, source.columns, table, diagnostics);
  if (source.memory->arrays.empty())
    return open_memory(*source.memory, {DataSettings{.table = table}});
  const bool one_prediction = schema.sequences && schema.sequences->one_prediction;
  // Fewer axes are the steps of one sequence.
  const ArrayLayout layout =
      source.memory->arrays[0].shape.size() < 3 ? ArrayLayout::rows : schema.array_layout;
  return open_arrays(arrays_in_memory(source, diagnostics), layout, one_prediction,
                     schema.task == Task::classification && schema.targets.size() == 1);
}

}  // namespace

void read_sources(std::span<const Source> sources, const SettingBase& key,
                  const ReadOptions& options, Diagnostics& diagnostics, const TableVisitor& visit) {
  JobReader()(sources, key, options, diagnostics, visit);
}

SourceReader reader_for_one_job() { return JobReader(); }

void visit_query(const Source& source, const Schema& schema, std::span<const std::string> keep,
                 TableSettings table, Diagnostics& diagnostics, const TableVisitor& visit) {
  table.missing_text.choose(schema.missing_text);
  if (source.join.empty() && source.selection.is_all() && source.sheet.empty()) {
    visit(*open_whole_query(source, schema, table, diagnostics), source.columns);
    return;
  }
  const DataSettings settings{.table = table};
  // The renames of a join are of the joined columns.
  const Renames& renames = source.join.empty() ? Renames() : source.columns;
  with_views(read_sources, request_of(schema, renames, keep, *table.date_order), {})(
      {&source, 1}, {.key = "DATA"}, {settings, wanted_by(schema)}, diagnostics,
      [&](RowReader& rows, const Renames&) { return visit(rows, source.columns); });
}

std::unique_ptr<RowReader> open_live_query(const std::string& name, ByteSource content,
                                           const Schema& schema, const Renames& renames,
                                           TableSettings table, Diagnostics& diagnostics) {
  table.missing_text.choose(schema.missing_text);
  auto file = std::make_unique<InputFile>(name, std::move(content));
  refuse_other_formats(*file);
  if (is_array(file->peek()) || file->peek().starts_with("\x1F\x8B"))
    throw InputError("{}: a stream is a text table, neither packed nor an array", name);
  return open_table(std::move(file), table, renamed(wanted_by(schema), renames), diagnostics);
}

QueryRows load_query(const Schema& schema, const Source& source, const QueryOptions& options,
                     const TableSettings& table) {
  const DefaultFloatEnvironment environment;
  Diagnostics diagnostics;
  QueryRows rows;
  const auto read = [&](RowReader& reader, const Renames& renames) {
    rows = read_query(schema, reader, renames, *table.date_order, options, diagnostics);
    return true;
  };
  if (schema.forecast) {
    rows =
        windows_of_rows(schema, load_series(schema, {&source, 1}, options.keep, table, diagnostics),
                        options.precision);
  } else {
    visit_query(source, schema, options.keep, table, diagnostics, read);
  }
  rows.diagnostics = std::move(diagnostics);
  return rows;
}

ReadSeries load_series(const Schema& schema, std::span<const Source> sources,
                       const std::vector<std::string>& keep, const TableSettings& table,
                       Diagnostics& diagnostics) {
  SeriesReader reader(schema, keep, *table.date_order, diagnostics);
  const auto add = [&](RowReader& rows, const Renames& renames) {
    reader.add(rows, renames);
    return true;
  };
  for (const Source& source : sources)
    visit_query(source, schema.of_files(), keep, table, diagnostics, add);
  return std::move(reader).finish();
}

}  // namespace nnrun
