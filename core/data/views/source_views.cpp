#include "data/views/source_views.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "data/columns.hpp"
#include "data/views/join.hpp"
#include "data/views/resample.hpp"
#include "data/views/row_range_reader.hpp"

namespace nnrun {
namespace {

class WithEmptyColumns : public ForwardingReader {
 public:
  WithEmptyColumns(RowReader& inner, std::span<const std::string> names) : ForwardingReader(inner) {
    for (const std::string& name : names) columns_.push_back({.name = name, .is_named = true});
  }

  bool numbers(std::span<const std::size_t> columns, double* out) override {
    if (std::ranges::all_of(columns, [&](std::size_t it) { return is_real(it); }))
      return inner_.numbers(columns, out);
    for (const std::size_t& column : columns) {
      *out = NAN;
      if (is_real(column)) inner_.numbers({&column, 1}, out);
      ++out;
    }
    return false;
  }
  std::string_view text(std::size_t column) override {
    return is_real(column) ? inner_.text(column) : "";
  }
  PlainRows plain_rows(std::size_t /*most*/) const override { return {}; }

 private:
  bool is_real(std::size_t column) const { return column < inner_.columns().size(); }
};

/// One call of a `SourceReader`.
struct ViewedReading {
  const SourceReader& read;
  const FrameRequest& request;
  std::span<const std::string> targets;
  const SettingBase& key;
  const ReadOptions& options;
  Diagnostics& diagnostics;
  const TableVisitor& visit;

  bool is_wanted = true;
  bool is_first = true;
  /// Why each target that no table has had so far wasn't found.
  std::map<std::string, std::string> absences;

  bool show(RowReader& reader, const Renames& renames) {
    const ColumnFinder finder(reader, renames, targets);
    std::vector<std::string> absent;
    for (const std::string& name : targets) {
      if (finder.find(name)) {
        absences.erase(name);
        continue;
      }
      absent.push_back(name);
      if (is_first) absences[name] = finder.explain_absence(name);
    }
    is_first = false;
    if (absent.empty() || absent.size() == targets.size() || !reader.has_header()) {
      absences.clear();
      return is_wanted = visit(reader, renames);
    }
    diagnostics.warnings.push_back(
        fmt::format("{} lacks the {}, so only its other targets are learned and scored",
                    reader.origin().file, listed_columns(absent)));
    WithEmptyColumns filled(reader, absent);
    return is_wanted = visit(filled, renames);
  }

  /// Calls `take(reader, renames)` for each file, while it returns true.
  void for_each_file(const Source& source, RowRange rows, const TableVisitor& take) const {
    read({&source, 1}, key, options, diagnostics, [&](RowReader& file, const Renames& renames) {
      if (rows.is_all()) return take(file, renames);
      RowRangeReader some(file, rows, key);
      return take(some, renames);
    });
  }

  Frame joined(const Source& source) const {
    std::optional<Frame> all;
    std::optional<Beat> beat;
    std::set<std::filesystem::path> seen;
    for (const Source& part : source.join) {
      const bool has_own_rows = all || !part.selection.rows.is_all();
      const bool is_a_glob = part.file.string().find_first_of("*?[") != std::string::npos;
      const auto add = [&](RowReader& reader, const Renames& renames) {
        // So that a join can name its mains first, and then all files.
        const std::filesystem::path file = reader.origin().file;
        if (!seen.insert(file.lexically_normal()).second && is_a_glob) return true;
        Frame frame =
            read_frame_to_join(reader, renames, all ? &*all : nullptr, request, diagnostics);
        if (request.resampling) beat ? beat->align(frame) : void(beat.emplace(frame));
        select_by_time(frame, part.selection);
        // A reading just outside may be the nearest, but belongs in no mean.
        if (!all || request.resampling) select_by_time(frame, source.selection);
        if (request.resampling) resample(frame, request, diagnostics);
        all ? join(*all, std::move(frame), diagnostics) : void(all = std::move(frame));
        return true;
      };
      for_each_file(part, (has_own_rows ? part : source).selection.rows, add);
    }
    return std::move(*all);
  }

  void read_source(const Source& source) {
    bool has_rows = false;
    const auto show_frame = [&](Frame frame, const Renames& renames) {
      if (frame.rows() == 0) return true;
      has_rows = true;
      return show(*open_frame(std::move(frame)), renames);
    };
    const auto show_file = [&](RowReader& reader, const Renames& renames) {
      if (!source.selection.is_by_time() && !request.resampling) {
        has_rows = true;
        return show(reader, renames);
      }
      Frame frame = read_frame(reader, renames, find_time_columns(reader, renames, request),
                               request, diagnostics);
      select_by_time(frame, source.selection);
      if (request.resampling) resample(frame, request, diagnostics);
      return show_frame(std::move(frame), renames);
    };
    source.join.empty() ? for_each_file(source, source.selection.rows, show_file)
                        : void(show_frame(joined(source), {}));
    if (has_rows) return;
    const auto& [rows, from, to] = source.selection;
    key.refuse(fmt::format("{} has no row with a time{}{}", source.first_file().string(),
                           from ? " from " + from->text : "", to ? " to " + to->text : ""));
  }

  void run(std::span<const Source> sources) {
    const DataSettings& data = options.settings;
    const bool needs_all = key.key == data.train.key && !data.has_start_model;
    // A misspelt target needn't wait for the end of a lone file.
    if (needs_all && sources.size() == 1 &&
        sources[0].file.string().find_first_of("*?[") == std::string::npos)
      targets = {};
    const auto is_plain = [](const Source& it) { return it.selection.is_all() && it.join.empty(); };
    if (!request.resampling && std::ranges::all_of(sources, is_plain)) {
      read(sources, key, options, diagnostics, std::bind_front(&ViewedReading::show, this));
    } else {
      for (std::size_t i = 0; i < sources.size() && is_wanted; ++i) read_source(sources[i]);
    }
    if (is_wanted && needs_all && !absences.empty())
      (data.targets.given() ? static_cast<const SettingBase&>(data.targets) : key)
          .refuse(absences.begin()->second);
  }
};

}  // namespace

SourceReader with_views(SourceReader read, FrameRequest request, std::vector<std::string> targets) {
  return [read = std::move(read), request = std::move(request), targets = std::move(targets)](
             std::span<const Source> sources, const SettingBase& key, const ReadOptions& options,
             Diagnostics& diagnostics, const TableVisitor& visit) {
    ViewedReading{read, request, targets, key, options, diagnostics, visit}.run(sources);
  };
}

}  // namespace nnrun
