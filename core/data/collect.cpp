#include "data/collect.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "base/error.hpp"
#include "data/tally.hpp"
#include "data/times.hpp"

namespace nnrun {
namespace {

constexpr std::size_t most_rows = std::numeric_limits<std::int32_t>::max();

/// One file's times. Dates such as 1/2/2024 are read both ways until a row rules one out.
class TimeCollector {
 public:
  TimeCollector(const NamedColumns& columns, DateOrder order, const RowReader& reader)
      : columns_(columns),
        is_number_(columns.size() == 1 &&
                   reader.columns()[columns[0].position].kind == CellKind::number) {
    if (order != DateOrder::month_first) readings_.push_back({DateOrder::day_first});
    if (order != DateOrder::day_first) readings_.push_back({DateOrder::month_first});
  }

  void add(RowReader& reader) {
    if (is_number_) {
      double time = 0;
      if (!reader.numbers({&columns_[0].position, 1}, &time)) refuse(reader, "");
      for (Reading& reading : readings_) reading.times.push_back(time);
      return;
    }
    text_ = reader.text(columns_[0].position);
    if (columns_.size() > 1) (text_ += ' ') += reader.text(columns_[1].position);
    for (auto reading = readings_.begin(); reading != readings_.end();) {
      if (const auto time = parse_time(text_, reading->order)) {
        reading++->times.push_back(*time);
      } else {
        reading = readings_.erase(reading);
      }
    }
    if (readings_.empty()) refuse(reader, text_);
    if (doubt_.empty() && readings_.front().times.back() != readings_.back().times.back()) {
      doubt_ = fmt::format("{}: {}", reader.place(), in_quotes(text_));
    }
  }

  const std::vector<double>& finish() const {
    if (readings_.size() > 1 && !doubt_.empty()) {
      throw InputError(
          "{} may have the day or the month first; set data.date_order to \"dmy\" or \"mdy\"",
          doubt_);
    }
    return readings_[0].times;
  }

 private:
  struct Reading {
    DateOrder order;
    std::vector<double> times;
  };

  [[noreturn]] void refuse(const RowReader& reader, std::string_view text) const {
    throw InputError(
        "{}: {} in column {} is not a time{}", reader.place(),
        text.empty() ? "the missing cell" : in_quotes(text), in_quotes(columns_[0].name),
        is_date_or_time(text) ? " with day and month in the order of the other rows" : "");
  }

  const NamedColumns& columns_;
  bool is_number_;
  std::vector<Reading> readings_;
  std::string text_, doubt_;
};

/// Adds the rows of one file, and says what it left out or filled in.
class FileCollector {
 public:
  FileCollector(const DataSettings& settings, RowReader& reader, const Roles& roles, RawData& data)
      : settings_(settings), reader_(reader), roles_(roles), data_(data), first_row_(data.rows()) {
    data.inputs.locate(roles.inputs);
    data.targets.locate(roles.targets);
    data.places.start_file(reader.origin());
    if (!roles.time.empty()) times_.emplace(roles.time, *settings.table.date_order, reader);
  }

  void run(Remarks& remarks) {
    while (reader_.next()) add_row();
    const auto warn = [&](const Tally& tally, std::string_view what) {
      if (tally)
        remarks.warnings.push_back(reader_.origin().file + ": " + tally.describe("row", what));
    };
    warn(no_target_, "without a target left out");
    warn(some_targets_, "with some targets missing; those cells are not learned or scored");
    warn(no_input_, *settings_.missing == MissingRule::drop
                        ? "with a missing input left out; data.missing = \"mean\" keeps such rows"
                        : "with a missing input filled with the training mean");
    if (times_) add_times(remarks);
  }

  /// Why a source has no usable row.
  std::string losses() const {
    return (no_target_ ? "; " + no_target_.describe("row", "without a target") : "") +
           (no_input_ ? "; " + no_input_.describe("row", "with a missing input") : "");
  }

 private:
  std::string here() const {
    return fmt::format("{} {}", reader_.origin().has_lines ? "line" : "row", reader_.line());
  }

  bool lacks_every_target() const {
    const std::span<const double> row = data_.targets.row();
    if (roles_.task == Task::classification)
      return data_.targets.words(0)[static_cast<std::size_t>(row[0])].empty();
    return std::ranges::all_of(row, [](double value) { return std::isnan(value); });
  }

  void add_row() {
    const bool has_inputs = data_.inputs.read(reader_), has_targets = data_.targets.read(reader_);
    const auto gap_in = [&](const RawColumns& columns) {
      return fmt::format("{}, column {}", here(), in_quotes(columns.first_missing()));
    };
    if (lacks_every_target()) return no_target_.add([&] { return here(); });
    if (!has_inputs) {
      if (*settings_.missing == MissingRule::error) {
        throw InputError("{}: column {} has no value, and data.missing is \"error\"",
                         reader_.place(), in_quotes(data_.inputs.first_missing()));
      }
      no_input_.add([&] { return gap_in(data_.inputs); });
      if (*settings_.missing == MissingRule::drop) return;
    }
    if (!has_targets) some_targets_.add([&] { return gap_in(data_.targets); });
    if (data_.rows() == most_rows)
      throw InputError("{}: more than {} rows", reader_.place(), most_rows);
    data_.inputs.keep_row();
    data_.targets.keep_row();
    data_.places.add(reader_.line());
    if (!roles_.weight.empty()) add_weight(roles_.weight[0]);
    if (times_) times_->add(reader_);
  }

  void add_weight(const NamedColumn& column) {
    double& weight = data_.weights.emplace_back();
    if (!reader_.numbers({&column.position, 1}, &weight) || weight < 0) {
      throw InputError("{}: the weight in column {} is {}", reader_.place(), in_quotes(column.name),
                       weight < 0 ? "negative" : "missing");
    }
  }

  void add_times(Remarks& remarks) {
    const std::vector<double>& times = times_->finish();
    data_.times.insert(data_.times.end(), times.begin(), times.end());
    const auto halt = std::ranges::adjacent_find(times, std::greater_equal());
    if (halt == times.end()) return;
    const auto same = std::find(times.begin(), halt + 1, halt[1]);
    const auto place = [&](auto time) { return data_.places(first_row_ + (time - times.begin())); };
    remarks.warnings.push_back(
        same <= halt
            ? fmt::format("{}: the same time as at {}; where clocks go back, times need their "
                          "offset from UTC",
                          place(halt + 1), place(same))
            : fmt::format("{}: the time is earlier than at {}", place(halt + 1), place(halt)));
  }

  const DataSettings& settings_;
  RowReader& reader_;
  const Roles& roles_;
  RawData& data_;
  std::size_t first_row_;
  std::optional<TimeCollector> times_;
  Tally no_target_, some_targets_, no_input_;
};

void collect_key(const Job& job, const std::vector<Source>& sources, const SettingBase& setting,
                 std::optional<RawData>& data, Remarks& remarks) {
  const std::size_t rows_before = data ? data->rows() : 0;
  std::string losses;
  for (const Source& source : expand_globs(sources, setting)) {
    const auto reader = open_source(source, job.data.table, remarks);
    if (!data) data.emplace(assign_roles(job, *reader, source.columns, remarks));
    const Roles roles = locate_roles(data->roles, *reader, source.columns, remarks);
    FileCollector collector(job.data, *reader, roles, *data);
    collector.run(remarks);
    losses = reader->origin().file + " has no usable row" + collector.losses();
    for (DataFile& file : reader->finish()) {
      file.key = setting.key;
      data->files.push_back(std::move(file));
    }
  }
  if (!sources.empty() && data->rows() == rows_before) setting.refuse(losses);
}

}  // namespace

RawData collect_rows(const Job& job, Remarks& remarks) {
  const DataSettings& settings = job.data;
  std::optional<RawData> data;
  collect_key(job, *settings.train, settings.train, data, remarks);
  data->train_end = data->rows();
  collect_key(job, settings.validation->sources, settings.validation, data, remarks);
  data->validation_end = data->rows();
  collect_key(job, settings.test->sources, settings.test, data, remarks);
  return std::move(*data);
}

}  // namespace nnrun
