#pragma once

#include "data/forecast/series_reader.hpp"
#include "data/query.hpp"
#include "data/reader.hpp"
#include "io/readers/input_file.hpp"

namespace nnrun {

class FileArray;

/// What names are sorted by, so that day10 follows day9.
std::string with_padded_numbers(std::string_view name);

/// One source for each file that a glob matches, by name, with the numbers in names in their order.
std::vector<Source> expand_globs(std::span<const Source> sources, const SettingBase& key,
                                 const DataSettings& settings);

/// A `SourceReader`. A file's content tells its format, not its name.
void read_sources(std::span<const Source> sources, const SettingBase& key,
                  const ReadOptions& options, Diagnostics& diagnostics, const TableVisitor& visit);

/// `read_sources` for one job, which with `per_target` reads its data for each target. After a few
/// readings a text table stays in memory, split and parsed, if there is ample room.
SourceReader reader_for_one_job();

/// Shows the rows that a model is asked about: a table in memory, a file, a part of one, or a join.
/// "d.mat:X" names a variable, and "d.mat:X:columns" also says how its samples lie.
void visit_query(const Source& source, const Schema& schema, std::span<const std::string> keep,
                 TableSettings table, Diagnostics& diagnostics, const TableVisitor& visit);
/// Opens a text table that is still being written. Its first row shows its layout.
std::unique_ptr<RowReader> open_live_query(const std::string& name, ByteSource content,
                                           const Schema& schema, const Renames& renames,
                                           TableSettings table, Diagnostics& diagnostics);
/// `read_query` for those rows.
QueryRows load_query(const Schema& schema, const Source& source, const QueryOptions& options = {},
                     const TableSettings& table = {});

std::unique_ptr<RowReader> open_table(std::unique_ptr<InputFile> file,
                                      const TableSettings& settings, const WantedColumns& wanted,
                                      Diagnostics& diagnostics);

bool is_arff(std::string_view start);
std::unique_ptr<RowReader> open_arff(std::unique_ptr<InputFile> file,
                                     const TableSettings& settings);

/// Gives one reader after another, each as `open_table` would.
using KeptTable = std::function<std::unique_ptr<RowReader>(Diagnostics&)>;
KeptTable keep_table(std::unique_ptr<InputFile> file, const TableSettings& settings,
                     const WantedColumns& wanted);

/// The inputs, and perhaps the targets. Where sequences have `one_prediction`, targets of two axes
/// have no steps. Where they may be classes, one-hot targets become one column of labels.
std::unique_ptr<RowReader> open_arrays(std::vector<FileArray> arrays, ArrayLayout layout,
                                       bool one_prediction, bool may_be_classes);

/// The series in at least one source, for a model that forecasts.
ReadSeries load_series(const Schema& schema, std::span<const Source> sources,
                       const std::vector<std::string>& keep, const TableSettings& table,
                       Diagnostics& diagnostics);

}  // namespace nnrun
