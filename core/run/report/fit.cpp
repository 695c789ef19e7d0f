#include "run/report/fit.hpp"

#include "data/clock.hpp"
#include "run/report/residuals.hpp"

namespace nnrun {
namespace {

/// One target's column of a split, in the user's units. NaN stands for no value.
struct TargetRows {
  const Scoring& scoring;
  std::span<const double> predictions;
  size_t target;

  size_t cell(size_t row) const { return row * scoring.schema.targets.size() + target; }
  double actual(size_t row) const { return scoring.split.measured[cell(row)]; }
  double predicted(size_t row) const {
    return scoring.is_scored[row] ? predictions[cell(row)] : std::nan("");
  }
  bool is_scored(size_t row) const { return scoring.is_scored[row] && !std::isnan(actual(row)); }
  std::optional<Point> pair(size_t row) const {
    const Point both{actual(row), predicted(row)};
    return is_drawable(both.x) && is_drawable(both.y) ? std::optional(both) : std::nullopt;
  }
};

struct Extremes {
  Interval actual, predicted, errors;
  size_t worst_row = 0;

  double largest_error() const { return std::max(-errors.low, errors.high); }
};

Extremes count_rows(const TargetRows& rows, Fit& fit) {
  Extremes found;
  for (size_t row = 0; row < rows.scoring.split.rows; ++row) {
    const std::optional<Point> pair = rows.pair(row);
    if (!pair) {
      fit.undrawable += rows.is_scored(row) ? 1 : 0;
      continue;
    }
    ++fit.count;
    if (std::abs(pair->y - pair->x) > found.largest_error()) found.worst_row = row;
    found.actual.include(pair->x);
    found.predicted.include(pair->y);
    found.errors.include(pair->y - pair->x);
  }
  return found;
}

Histogram empty_histogram(Interval errors, int64_t count) {
  const double bars = std::clamp(2.5 * std::sqrt(static_cast<double>(count)), 12.0, 90.0);
  errors = errors.opened();
  const double width = round_step(errors.span() / bars), first = std::round(errors.low / width);
  return {first, width,
          std::vector<int64_t>(static_cast<size_t>(std::round(errors.high / width) - first) + 1)};
}

/// Of points in the unit square, so that no sum overflows.
struct Moments {
  double count = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;

  void add(Point it) {
    ++count;
    x += it.x;
    y += it.y;
    xx += it.x * it.x;
    yy += it.y * it.y;
    xy += it.x * it.y;
  }
  double correlation() const {
    return (count * xy - x * y) / std::sqrt((count * xx - x * x) * (count * yy - y * y));
  }
};

void bin_rows(const TargetRows& rows, const Extremes& found, Fit& fit) {
  constexpr int64_t most_pairs = 1500;
  fit.values = Interval{std::min(found.actual.low, found.predicted.low),
                        std::max(found.actual.high, found.predicted.high)}
                   .opened();
  fit.errors = empty_histogram(found.errors, fit.count);
  if (fit.count > most_pairs) fit.cells.resize(Fit::grid * Fit::grid);
  const auto cell_of = [&](double value) {
    return std::min(static_cast<size_t>(fit.values.place(value) * Fit::grid), Fit::grid - 1);
  };
  Moments moments;
  for (size_t row = 0; row < rows.scoring.split.rows; ++row) {
    const std::optional<Point> pair = rows.pair(row);
    if (!pair) continue;
    if (fit.cells.empty()) {
      fit.pairs.push_back(*pair);
    } else {
      ++fit.cells[cell_of(pair->y) * Fit::grid + cell_of(pair->x)];
    }
    const double error = pair->y - pair->x;
    ++fit.errors
          .counts[static_cast<size_t>(std::round(error / fit.errors.width) - fit.errors.first)];
    fit.mean_error += error / static_cast<double>(fit.count);
    moments.add({found.actual.place(pair->x), found.predicted.place(pair->y)});
  }
  fit.correlation = moments.correlation();
}

/// The first errors, for their correlations. Long records are cut short, which bounds the time.
Residuals residuals_of(const TargetRows& rows, const Extremes& found) {
  constexpr size_t most_steps = 100'000;
  Residuals all;
  for (const Sequence& sequence : rows.scoring.split.sequences) {
    const size_t start = all.errors.size();
    for (size_t row = sequence.first; row < sequence.end() && all.errors.size() < most_steps;
         ++row) {
      const std::optional<Point> pair = rows.pair(row);
      if (!pair && all.errors.size() == start) continue;
      all.errors.push_back(pair ? found.errors.place(pair->y - pair->x) : std::nan(""));
      all.rows.push_back(static_cast<int32_t>(row));
    }
    if (all.errors.size() > start) all.ends.push_back(all.errors.size());
  }
  return all;
}

/// Moves points from their steps, which count from 1, to their times, if those only rise.
TimeAxis move_to_times(const Split& split, size_t steps, const auto& row_at,
                       std::initializer_list<std::vector<Point>*> traces) {
  if (split.times.empty()) return TimeAxis::steps;
  // A row without a time goes with the one before it.
  std::vector<double> times(steps);
  for (size_t step = 0; step < steps; ++step) {
    const double own = split.times[row_at(step)];
    times[step] = std::isnan(own) && step > 0 ? times[step - 1] : own;
    if (!is_drawable(times[step]) || (step > 0 && times[step] < times[step - 1]))
      return TimeAxis::steps;
  }
  if (times.front() == times.back()) return TimeAxis::steps;
  for (std::vector<Point>* trace : traces) {
    for (Point& point : *trace) point.x = times[static_cast<size_t>(point.x) - 1];
  }
  return split.has_dates || are_dates(times, true) ? TimeAxis::dates : TimeAxis::numbers;
}

/// The rows that a plot over time draws. Those before a sequence's first measured value only feed
/// its taps and state, and may be most of it.
class DrawnRows {
 public:
  struct Piece {
    Sequence rows;
    size_t first_step;
  };

  explicit DrawnRows(const TargetRows& rows) {
    for (const Sequence& sequence : rows.scoring.split.sequences) {
      size_t first = sequence.first;
      while (first < sequence.end() && std::isnan(rows.actual(first))) ++first;
      if (first == sequence.end()) continue;
      pieces_.push_back({{first, sequence.end() - first}, steps_});
      steps_ += sequence.end() - first;
    }
  }

  const std::vector<Piece>& pieces() const { return pieces_; }
  size_t steps() const { return steps_; }
  size_t row_at(size_t step) const {
    const Piece& piece = *(std::ranges::upper_bound(pieces_, step, {}, &Piece::first_step) - 1);
    return piece.rows.first + step - piece.first_step;
  }

 private:
  std::vector<Piece> pieces_;
  size_t steps_ = 0;
};

Response response_of(const TargetRows& rows, const Extremes& found) {
  constexpr size_t stretches = 600, most_starts = 60, close_up_steps = 300;
  const DrawnRows timeline(rows);
  const auto traces_of = [&](size_t count, const auto& row_at) {
    return Traces{
        thinned(count, stretches, [&](size_t step) { return rows.actual(row_at(step)); }),
        thinned(count, stretches, [&](size_t step) { return rows.predicted(row_at(step)); })};
  };
  const std::vector<DrawnRows::Piece>& pieces = timeline.pieces();
  const Split& split = rows.scoring.split;
  const auto row_at = [&](size_t step) { return timeline.row_at(step); };
  Response response{.steps = timeline.steps(), .sequences = pieces.size()};
  if (const auto& names = rows.scoring.schema.time_columns; !names.empty())
    response.time_name = names.front();
  correlate(residuals_of(rows, found), rows.scoring, response);
  response.whole = traces_of(response.steps, row_at);
  if (response.steps > 2 * stretches) {
    response.errors = thinned(response.steps, stretches, [&](size_t step) {
      return rows.predicted(row_at(step)) - rows.actual(row_at(step));
    });
  }
  std::vector<Point> ends{{1}, {static_cast<double>(response.steps)}}, around_starts;
  for (size_t index = 1; index < pieces.size() && pieces.size() <= most_starts; ++index) {
    const auto last = static_cast<double>(pieces[index].first_step);
    around_starts.insert(around_starts.end(), {{last}, {last + 1}});
  }
  response.axis = move_to_times(
      split, response.steps, row_at,
      {&response.whole.actual, &response.whole.predicted, &response.errors, &ends, &around_starts});
  response.extent = {ends[0].x, ends[1].x};
  for (size_t index = 0; index < around_starts.size(); index += 2)
    response.starts.push_back((around_starts[index].x + around_starts[index + 1].x) / 2);
  if (response.errors.empty()) return response;

  const auto piece = std::ranges::upper_bound(pieces, found.worst_row, {},
                                              [](const auto& it) { return it.rows.end(); });
  const Sequence& worst = piece->rows;
  const size_t count = std::min(close_up_steps, worst.length);
  const size_t first = std::clamp(found.worst_row - std::min(found.worst_row, count / 2),
                                  worst.first, worst.end() - count);
  response.close_up_sequence = piece - pieces.begin() + 1;
  const auto close_row_at = [&](size_t step) { return first + step; };
  response.close_up = traces_of(count, close_row_at);
  const auto close = {&response.close_up.actual, &response.close_up.predicted};
  response.close_up_axis = move_to_times(split, count, close_row_at, close);
  if (response.close_up_axis != TimeAxis::steps) return response;
  for (auto* trace : close) {
    for (Point& point : *trace) point.x += static_cast<double>(first - worst.first);
  }
  return response;
}

}  // namespace

Fit fit_of(const Scoring& scoring, std::span<const double> predictions, size_t target) {
  const TargetRows rows{scoring, predictions, target};
  Fit fit{.target = scoring.schema.targets[target].name, .split = scoring.name};
  const Extremes found = count_rows(rows, fit);
  if (fit.count == 0) return fit;
  bin_rows(rows, found, fit);
  if (are_dates(scoring.split.times, !scoring.split.has_dates))
    fit.daily = daily_totals(scoring.split.times, [&](size_t row) { return rows.pair(row); });
  const std::optional<SequenceRule>& rule = scoring.schema.sequences;
  if (rule && !rule->one_prediction) fit.response = response_of(rows, found);
  return fit;
}

}  // namespace nnrun
