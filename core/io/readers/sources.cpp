#include <algorithm>

#include <map>

#include "base/error.hpp"
#include "base/float_environment.hpp"
#include "base/memory.hpp"
#include "data/memory_table.hpp"
#include "io/readers/archive.hpp"
#include "io/readers/orientation.hpp"
#include "io/readers/sources.hpp"

namespace nnrun {
namespace {

void refuse_other_formats(InputFile& file) {
  constexpr std::pair<std::string_view, std::string_view> formats[] = {
      {"\xD0\xCF\x11\xE0", "an Excel workbook"},
      {"\x89HDF", "an HDF5 file"},
      {"PAR1\x15", "a Parquet file"},
      {"\xFD\x37zXZ", "packed with xz"},
      {"\x28\xB5\x2F\xFD", "packed with zstd"},
      {"BZh91AY", "packed with bzip2"}};
  if (file.peek().empty()) throw InputError("{}: the file is empty", file.name());
  for (const auto& [magic, format] : formats) {
    if (!file.peek().starts_with(magic)) continue;
    throw InputError("{}: this is {}; nnrun reads text tables, .npy, IDX, .npz and .mat",
                     file.name(), format);
  }
}

WantedColumns renamed(WantedColumns wanted, const Renames& renames) {
  for (auto* names : {&wanted.names, &wanted.text_names}) {
    for (std::string& name : *names) name = renames.contains(name) ? renames.at(name) : name;
  }
  return wanted;
}

/// A file of any format: an archive of arrays, or else one table or array.
class OpenedFile {
 public:
  explicit OpenedFile(const std::filesystem::path& path)
      : file_(std::make_unique<InputFile>(path)), archive_(open_archive(*file_)) {
    if (archive_) file_ = archive_->only_table();
    if (!file_) return;
    archive_.reset();
    refuse_other_formats(*file_);
  }

  const Archive* archive() const { return archive_.get(); }
  bool is_table() const { return !archive_ && !is_array(file_->peek()); }

  std::unique_ptr<RowReader> table(const TableSettings& settings, WantedColumns wanted,
                                   const Renames& renames, Diagnostics& diagnostics) {
    return open_table(std::move(file_), settings, renamed(std::move(wanted), renames), diagnostics);
  }

  /// Empty unless it is a table whose cells take little of the memory that is left.
  KeptTable kept(const ReadOptions& options) {
    constexpr size_t most_growth = 16, share_of_memory = 4;
    if (!is_table() || file_->most_left() > memory_left() / share_of_memory / most_growth)
      return {};
    return keep_table(std::move(file_), options.settings.table, options.wanted);
  }

  FileArray array(const std::string& variable) {
    if (archive_) return archive_->open(variable);
    if (variable.empty()) return FileArray(std::move(file_));
    throw InputError("{} has no variable \"{}\"; only .mat and .npz files have variables",
                     file_->name(), variable);
  }

 private:
  std::unique_ptr<InputFile> file_;
  std::unique_ptr<Archive> archive_;
};

WantedColumns wanted_by(const Schema& schema) {
  WantedColumns wanted{schema.column_names()};
  for (const InputColumn& input : schema.inputs) {
    if (input.is_text()) wanted.text_names.push_back(input.name);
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
  if (!words.empty()) source.x_variable = words[0];
  return source;
}

std::string variable_for_model(const Archive& archive, const Schema& schema,
                               Diagnostics& diagnostics) {
  if (archive.variables().size() == 1) return "";
  std::vector<std::string> fitting;
  for (const auto& [name, shape, obstacle] : archive.variables()) {
    const Extents reversed(shape.rbegin(), shape.rend());
    if (fits_model(shape, schema) || fits_model(reversed, schema)) fitting.push_back(name);
  }
  if (fitting.size() != 1) {
    throw InputError("{0} holds {1}; name the one with the model's inputs as in {0}:{2}",
                     archive.name(), archive.list_variables(), fitting.empty() ? "X" : fitting[0]);
  }
  diagnostics.notes.push_back(fmt::format(
      "{}: the inputs are taken from {}, which alone has their size", archive.name(), fitting[0]));
  return fitting[0];
}

std::unique_ptr<RowReader> open_source(const Source& source, const ReadOptions& options,
                                       Diagnostics& diagnostics) {
  const DataSettings& settings = options.settings;
  if (source.memory) return open_memory(*source.memory, options);
  OpenedFile file(source.file.empty() ? source.x : source.file);
  if (!source.file.empty() && file.is_table()) {
    if (source.samples == Samples::columns)
      throw InputError("{}: a text table's samples are its rows", source.file.string());
    return file.table(settings.table, options.wanted, source.columns, diagnostics);
  }
  std::vector<FileArray> arrays;
  arrays.push_back(file.array(source.x_variable));
  if (!source.y.empty()) {
    if (source.y != source.x || !file.archive()) file = OpenedFile(source.y);
    arrays.push_back(file.array(source.y_variable));
  }
  orient(arrays, source.samples, diagnostics);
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
  return open_arrays(std::move(arrays), layout, settings.needs.has_one_prediction);
}

std::unique_ptr<RowReader> open_query_file(const std::filesystem::path& path, const Schema& schema,
                                           const Renames& renames, const TableSettings& settings,
                                           Diagnostics& diagnostics) {
  Source source = split_query_path(path);
  OpenedFile file(source.file);
  if (source.file == path && file.is_table())
    return file.table(settings, wanted_by(schema), renames, diagnostics);
  if (file.archive() && source.x_variable.empty())
    source.x_variable = variable_for_model(*file.archive(), schema, diagnostics);
  std::vector<FileArray> arrays;
  const FileArray& array = arrays.emplace_back(file.array(source.x_variable));
  if (source.samples == Samples::automatic) {
    source.samples = samples_for_model(array, schema);
    if (source.samples == Samples::columns) {
      diagnostics.notes.push_back(fmt::format("{} is {}, so the samples are columns", array.name(),
                                              shape_text(array.shape())));
    }
  }
  orient(arrays, source.samples, diagnostics);
  return open_arrays(std::move(arrays), schema.array_layout, false);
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
    if (!source.file.empty() && source.columns.empty() && source.samples != Samples::columns) {
      File& file = (*files_)[{key.key, source.file}];
      if (++file.readings == first_kept_reading) file.table = OpenedFile(source.file).kept(options);
      if (file.table) return file.table(diagnostics);
    }
    return open_source(source, options, diagnostics);
  }

  using Files = std::map<std::pair<std::string, std::filesystem::path>, File>;
  std::shared_ptr<Files> files_ = std::make_shared<Files>();
};

}  // namespace

void read_sources(std::span<const Source> sources, const SettingBase& key,
                  const ReadOptions& options, Diagnostics& diagnostics, const TableVisitor& visit) {
  JobReader()(sources, key, options, diagnostics, visit);
}

SourceReader reader_for_one_job() { return JobReader(); }

std::unique_ptr<RowReader> open_query(const Source& source, const Schema& schema,
                                      TableSettings table, Diagnostics& diagnostics) {
  table.missing_text.choose(schema.missing_text);
  if (source.memory) return open_memory(*source.memory, {DataSettings{.table = table}});
  return open_query_file(source.file, schema, source.columns, table, diagnostics);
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
  QueryRows rows = read_query(schema, *open_query(source, schema, table, diagnostics),
                              source.columns, *table.date_order, options, diagnostics);
  rows.diagnostics = std::move(diagnostics);
  return rows;
}

}  // namespace nnrun
