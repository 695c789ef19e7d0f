#include "data/views/live_resampler.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "data/clock.hpp"
#include "data/missing_codes.hpp"
#include "data/step_reader.hpp"
#include "data/views/computed_reader.hpp"
#include "data/views/periods.hpp"
#include "data/views/resample.hpp"

namespace nnrun {
namespace {

/// The values that training has seen in a column, or for a target about those.
Limits usual_range(const Schema& schema, const std::string& name) {
  const auto input = std::ranges::find(schema.inputs, name, &InputColumn::name);
  if (input != schema.inputs.end()) return {input->low, input->high};
  const auto target = std::ranges::find(schema.targets, name, &TargetColumn::name);
  if (target == schema.targets.end()) return {};
  return {target->scaling.undo(-4), target->scaling.undo(4)};
}

class LiveResampler : public ComputedReader {
 public:
  /// `frame` has no rows, and dates if the periods are to have them.
  LiveResampler(RowReader& rows, Frame frame, const HeldColumns& held, const FrameRequest& request,
                const Schema& schema, Diagnostics& diagnostics)
      : ComputedReader(frame, request.resampling.unit != Resampling::Unit::months &&
                                  std::fmod(request.resampling.every, seconds_in_a_day) != 0),
        rows_(rows),
        rule_(request.resampling),
        date_order_(request.date_order),
        diagnostics_(diagnostics),
        cells_(held.used),
        codes_(listed_codes(cells_, request.missing_codes)),
        places_of_cells_(columns_.size()),
        clock_(std::move(frame)),
        step_reader_(rows, {held.time}, held.series, clock_.series_names, steps_, written_) {
    for (const NamedColumn& column : held.used) {
      places_of_cells_[column.position] = ranges_.size();
      ranges_.push_back(request.finds_codes ? usual_range(schema, column.name) : Limits{});
    }
    clock_.has_dates = !written_[0].is_number;
    clock_.is_timed = {true};
  }

  bool next() override {
    while (!has_ended_ && rows_.next()) {
      if (add_row()) return true;
    }
    has_ended_ = true;
    for (; left_ < series_.size(); ++left_) {
      if (std::isnan(series_[left_].latest)) continue;
      give(series_[left_++]);
      return true;
    }
    return false;
  }
  std::size_t line() const override { return line_; }
  std::vector<DataFile> finish() override { return rows_.finish(); }

 private:
  struct Series {
    PeriodTotals totals;
    Period period;
    std::size_t line = 0;  ///< Of the period's first row
    double latest = NAN;
    double midnight = 0;  ///< Of times of day
  };

  double value_in(std::size_t column) override {
    if (columns_[column].is_time) return start_;
    return places_of_cells_[column] ? row_[*places_of_cells_[column]] : NAN;
  }
  const std::vector<std::string>* words_of(std::size_t column) const override {
    const std::optional<std::size_t> place = places_of_cells_[column];
    return place && cells_.columns()[*place].is_text ? &cells_.words(*place) : nullptr;
  }

  /// True if it ends a period.
  bool add_row() {
    constexpr std::size_t most_steps_kept = 1000;
    cells_.read(rows_);
    step_reader_.add_row();
    const std::size_t index = steps_.records.back();
    steps_.records.clear();
    steps_.usable.clear();
    while (series_.size() <= index) series_.push_back({PeriodTotals(cells_, rule_)});
    Series& series = series_[index];
    const double time = read_time(series);
    if (std::isnan(time)) return false;
    const Period period = period_of(time, rule_);
    const bool is_first = std::isnan(series.latest);
    if (!is_first && period.start < series.period.start) {
      warn_once(rows_.place(), "a row is left out, since its period has been predicted already");
      return false;
    }
    if (time > series.latest && first_steps_.size() < most_steps_kept)
      first_steps_.push_back(time - series.latest);
    series.latest = time;
    const bool ends_one = !is_first && period.start > series.period.start;
    if (ends_one) give(series);
    if (is_first || ends_one) series.line = rows_.line();
    series.period = period;
    series.totals.add(without_codes());
    return ends_one;
  }

  /// A row without one goes with the row above.
  double read_time(Series& series) {
    TimeColumn& column = written_[0];
    if (column.first_fault != SIZE_MAX)
      throw InputError("{}: {} is not a time", rows_.place(), in_quotes(column.fault));
    double time = column.values.front();
    if (!column.dates.empty()) time += midnight_of(column.dates.front());
    column.values.clear();
    column.dates.clear();
    if (std::isnan(time)) return series.latest;
    if (clock_.has_dates && time >= 0 && time <= seconds_in_a_day) {
      if (series.latest - series.midnight - time > seconds_in_a_day / 2)
        series.midnight += seconds_in_a_day;
      time += series.midnight;
    }
    clock_.times = {time};
    return times_for(rule_, clock_).front();
  }

  /// A period can't be taken back, so the order of day and month is never guessed.
  double midnight_of(OpenDate date) {
    if (date_order_ == DateOrder::automatic && date.first != date.second) {
      const bool may_be_day_first = date.seconds(DateOrder::day_first).has_value();
      if (may_be_day_first && date.seconds(DateOrder::month_first)) {
        throw InputError(
            R"({}: the date may have the day or the month first; set data.date_order to "dmy", )"
            R"("mdy" or "ymd")",
            rows_.place());
      }
      date_order_ = may_be_day_first ? DateOrder::day_first : DateOrder::month_first;
    }
    const std::optional<double> midnight =
        date.seconds(date_order_ == DateOrder::automatic ? DateOrder::day_first : date_order_);
    if (midnight) return *midnight;
    throw InputError("{}: the date doesn't have day and month in the order of the other rows",
                     rows_.place());
  }

  std::span<const double> without_codes() {
    reading_.assign(cells_.row().begin(), cells_.row().end());
    for (std::size_t i = 0; i < reading_.size(); ++i) {
      const double value = reading_[i];
      const bool is_new = ranges_[i].clip(value) != value && is_new_code(value, ranges_[i]);
      if (!cells_.columns()[i].is_text && (is_new || std::ranges::count(codes_[i], value) > 0))
        reading_[i] = NAN;
    }
    return reading_;
  }

  void give(Series& series) {
    if (std::exchange(steps_sampled_, first_steps_.size()) < first_steps_.size())
      step_ = regular_step(sampling_of(first_steps_, {}));
    start_ = series.period.start;
    line_ = series.line;
    if (series.totals.finish(series.period, step_, row_) > 0)
      warn_once(place(), "a sum is " + std::string(short_sum_text));
  }

  void warn_once(const std::string& place, const std::string& text) {
    if (said_.insert(text).second) diagnostics_.warnings.push_back(place + ": " + text);
  }

  RowReader& rows_;
  Resampling rule_;
  DateOrder date_order_;
  Diagnostics& diagnostics_;
  RawColumns cells_;
  ColumnCodes codes_;
  std::vector<Limits> ranges_;  ///< Beyond which a cell may be a new code
  std::vector<std::optional<std::size_t>> places_of_cells_;  ///< For each column
  Frame clock_;                                              ///< The latest row's time alone
  Steps steps_;
  std::vector<TimeColumn> written_;
  StepReader step_reader_;
  std::vector<Series> series_;
  std::vector<double> reading_, first_steps_;
  std::size_t steps_sampled_ = 0;
  double step_ = 0;
  std::set<std::string> said_;
  bool has_ended_ = false;
  std::size_t left_ = 0;  ///< The next series to give its last period

  std::vector<double> row_;
  double start_ = 0;
  std::size_t line_ = 0;
};

}  // namespace

std::unique_ptr<RowReader> resample_live(RowReader& rows, const Renames& renames,
                                         std::vector<std::size_t> time_columns,
                                         const FrameRequest& request, const Schema& schema,
                                         Diagnostics& diagnostics) {
  const HeldColumns held = columns_to_hold(rows, renames, time_columns, request);
  const bool has_dates = request.resampling.unit != Resampling::Unit::of_the_column ||
                         time_columns.size() > 1 ||
                         rows.columns()[time_columns[0]].kind != CellKind::number;
  Frame frame{.columns = rows.columns(),
              .time_columns = std::move(time_columns),
              .has_dates = has_dates,
              .origin = rows.origin(),
              .has_header = rows.has_header()};
  return std::make_unique<LiveResampler>(rows, std::move(frame), held, request, schema,
                                         diagnostics);
}

}  // namespace nnrun
