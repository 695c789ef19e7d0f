#include "data/collect.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>

#include "base/error.hpp"
#include "data/files/decimal_mark.hpp"
#include "data/step_reader.hpp"
#include "data/tally.hpp"

namespace nnrun {
namespace {

/// Adds the rows of one file, and says what it left out or filled in.
class FileCollector {
 public:
  FileCollector(const Job& job, RowReader& reader, const Roles& roles, RawData& data)
      : job_(job),
        settings_(job.data),
        is_sequential_(job.is_sequential()),
        reader_(reader),
        roles_(roles),
        data_(data),
        first_row_(data.rows()),
        steps_(reader, roles.time, roles.sequence, *job.data.table.date_order, data.steps) {
    data.inputs.locate(roles.inputs, reader.mapped_rows());
    data.targets.locate(roles.targets);
    data.steps.keeps_records = needs_sequences(job);
    data.places.start_file(reader.origin());
  }

  void run(Remarks& remarks) {
    while (reader_.next()) {
      add_row();
      if (roles_.weight.empty()) add_plain_rows();
    }
    const auto warn = [&](const Tally& tally, std::string_view what) {
      if (tally)
        remarks.warnings.push_back(reader_.origin().file + ": " + tally.describe("row", what));
    };
    if (*job_.model.readout == Readout::step) {
      warn(no_target_, is_sequential_
                           ? "without a target, stepped through but not learned or scored"
                           : "without a target left out");
    }
    warn(some_targets_, "with some targets missing; those cells are not learned or scored");
    warn(no_input_,
         *settings_.missing == MissingRule::drop
             ? fmt::format(
                   "with a missing input left out{}; data.missing = \"mean\" keeps such rows",
                   is_sequential_ ? ", which ends a sequence" : "")
             : "with a missing input filled with the training mean");
    remark_on_layout(remarks);
    warn_of_decimals(remarks);
    steps_.finish();
    if (!needs_sequences(job_) && roles_.sequence.empty() && !roles_.time.empty())
      warn_of_times(remarks);
  }

  /// Why a source has no usable row.
  std::string losses() const {
    return (no_target_ ? "; " + no_target_.describe("row", "without a target") : "") +
           (no_input_ ? "; " + no_input_.describe("row", "with a missing input") : "");
  }

 private:
  std::string here() const { return reader_.origin().place_within(reader_.line()); }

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
    const bool has_target = !lacks_every_target();
    const bool is_padding = reader_.is_padding();
    const bool usable = has_inputs || (*settings_.missing == MissingRule::mean && !is_padding);
    if (is_padding) padding_.add([&] { return here(); });
    if (is_padding && !is_sequential_) return;
    if (!has_target && (usable || !is_sequential_)) no_target_.add([&] { return here(); });
    if (!has_target && !is_sequential_) return;
    if (!has_inputs && !is_padding) {
      if (*settings_.missing == MissingRule::error) {
        throw InputError("{}: column {} has no value, and data.missing is \"error\"",
                         reader_.place(), in_quotes(data_.inputs.first_missing()));
      }
      no_input_.add([&] { return gap_in(data_.inputs); });
      if (!usable && !is_sequential_) return;
    }
    if (has_target && !has_targets) some_targets_.add([&] { return gap_in(data_.targets); });
    steps_.add_row(usable);
    data_.has_target.push_back(has_target);
    data_.inputs.keep_row(reader_);
    data_.targets.keep_row(reader_);
    data_.places.add(reader_.line());
    if (!roles_.weight.empty()) add_weight(roles_.weight[0], has_target);
  }

  /// Asks for more after each success, so that little is wasted where the short cut fails.
  void add_plain_rows() {
    constexpr std::size_t cells_in_the_cache = 2048;
    const std::size_t most = cells_in_the_cache / reader_.columns().size() + 1;
    for (std::size_t wanted = 1;; wanted = std::min(2 * wanted, most)) {
      PlainRows rows = reader_.plain_rows(wanted);
      if (rows.count > 0) rows.count = data_.targets.read(rows);
      if (rows.count > 0) rows.count = data_.inputs.read(rows);
      if (rows.count > 0) rows.count = steps_.add_rows(rows);
      if (rows.count == 0) return;
      data_.has_target.insert(data_.has_target.end(), rows.count, true);
      data_.inputs.keep_rows(rows.count);
      data_.targets.keep_rows(rows.count);
      data_.places.add(rows.first_line, rows.count);
      reader_.pass(rows.count);
      if (rows.count < wanted) return;
    }
  }

  void add_weight(const NamedColumn& column, bool has_target) {
    double& weight = data_.weights.emplace_back();
    if (!has_target) return;
    if (!reader_.numbers({&column.position, 1}, &weight) || weight < 0) {
      throw InputError("{}: the weight in column {} is {}", reader_.place(), in_quotes(column.name),
                       weight < 0 ? "negative" : "missing");
    }
  }

  void remark_on_layout(Remarks& remarks) const {
    const Origin& origin = reader_.origin();
    if (padding_) {
      remarks.notes.push_back(origin.file + ": " +
                              padding_.describe("step", "of padding left out"));
    }
    if (is_sequential_ && origin.is_flattened) {
      remarks.warnings.push_back(origin.file +
                                 ": its first axis is read as the steps of one sequence; layout = "
                                 "\"sequences\" reads it as sequences x steps x features");
    }
  }

  void warn_of_decimals(Remarks& remarks) const {
    std::vector<std::size_t> used;
    for (const auto* columns : {&roles_.inputs, &roles_.targets, &roles_.time, &roles_.weight}) {
      for (const NamedColumn& column : *columns) {
        if (!column.is_text) used.push_back(column.position);
      }
    }
    for (const std::size_t column : doubtful_columns(reader_, used)) {
      if (reader_.columns()[column].doubt->looks_misread)
        remarks.warnings.push_back(describe_doubt(reader_, column));
    }
  }

  void warn_of_times(Remarks& remarks) const {
    const auto times = std::span(data_.steps.times).subspan(first_row_);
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

  const Job& job_;
  const DataSettings& settings_;
  bool is_sequential_;
  RowReader& reader_;
  const Roles& roles_;
  RawData& data_;
  std::size_t first_row_;
  StepReader steps_;
  Tally no_target_, some_targets_, no_input_, padding_;
};

void collect_key(const Job& job, const std::vector<Source>& sources, const SettingBase& setting,
                 std::optional<RawData>& data, Remarks& remarks) {
  const std::size_t rows_before = data ? data->rows() : 0;
  std::string losses;
  for (const Source& source : expand_globs(sources, setting)) {
    const auto reader = open_source(source, job, remarks);
    if (!data) data.emplace(assign_roles(job, *reader, source.columns, remarks));
    const Roles roles = locate_roles(data->roles, *reader, source.columns, remarks);
    FileCollector collector(job, *reader, roles, *data);
    collector.run(remarks);
    losses = reader->origin().file + " has no usable row" + collector.losses();
    for (DataFile& file : reader->finish()) {
      file.key = setting.key;
      data->files.push_back(std::move(file));
    }
  }
  const auto added = std::views::iota(rows_before, data->rows());
  // One answer for a sequence may come from a row that is itself dropped.
  const auto is_usable = [&](std::size_t row) -> bool { return data->steps.usable[row]; };
  const auto has_target = [&](std::size_t row) -> bool { return data->has_target[row]; };
  if (!sources.empty() &&
      !(std::ranges::any_of(added, is_usable) && std::ranges::any_of(added, has_target)))
    setting.refuse(losses);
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
