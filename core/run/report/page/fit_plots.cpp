#include <fmt/format.h>

#include "base/facts.hpp"
#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

using Kind = Scale::Kind;

std::string rows_of(const Fit& fit) { return split_word(fit.split) + " rows"; }

/// Each shade starts at `factor` times the rows of the last. Lone rows have the first.
void shade_cells(const Fit& fit, Chart& chart, Caption& caption) {
  constexpr int64_t shades = 3;
  const int64_t factor = std::ranges::max(fit.cells) >= 1000 ? 10 : 4;
  for (int64_t shade = 0, least = 1; shade < shades; ++shade, least *= factor) {
    const int64_t most = shade + 1 < shades ? least * factor - 1 : INT64_MAX;
    std::vector<bool> is_set(fit.cells.size());
    for (size_t cell = 0; cell < is_set.size(); ++cell) {
      is_set[cell] = fit.cells[cell] >= least && fit.cells[cell] <= most;
    }
    const std::string style = fmt::format("shade{}", shade);
    chart.cells(is_set, Fit::grid, fit.values, style);
    caption.remark +=
        element("span", element("i", "", "square " + style) + grouped(least) + "+", "key") + " ";
  }
  caption.remark += "rows in a cell.";
}

std::string scatter_plot(const Fit& fit) {
  Chart chart({"actual", fit.values}, {"predicted", fit.values});
  Caption caption{"Predicted against actual", rows_of(fit)};
  if (std::isfinite(fit.correlation))
    caption.remark = fmt::format("R = {}. ", figure(fit.correlation));
  if (fit.cells.empty()) {
    chart.dots(fit.pairs, fit.count > 300 ? "predicted crowd" : "predicted");
    caption.remark += fmt::format("A dot for each of {} rows.", grouped(fit.count));
  } else {
    shade_cells(fit, chart, caption);
  }
  const auto [low, high] = fit.values;
  chart.line(std::vector<Point>{{low, low}, {high, high}}, "guide");
  return chart.finish("scatter", caption);
}

std::string error_histogram(const Fit& fit) {
  const auto& [first, width, counts] = fit.errors;
  const int64_t tallest = std::ranges::max(counts);
  const auto is_tiny = [&](int64_t count) { return count > 0 && 100 * count < tallest; };
  const bool is_log = 3 * std::ranges::count_if(counts, is_tiny) >
                      std::ssize(counts) - std::ranges::count(counts, 0);
  const auto top = static_cast<double>(tallest);
  const Interval heights = is_log ? Interval{0.5, 1.5 * top} : Interval{0, 1.05 * top};
  std::vector<Chart::Box> bars;
  for (double middle = first; const int64_t count : counts) {
    // However many rows there are, a lone outlier's bar shows.
    const double height = std::max(static_cast<double>(count), is_log ? 0 : top / 150);
    const Interval errors{(middle - 0.44) * width, (middle + 0.44) * width};
    if (count > 0) bars.push_back({errors, {heights.low, height}});
    ++middle;
  }
  const Interval errors{(first - 0.5) * width,
                        (first + static_cast<double>(counts.size()) - 0.5) * width};
  Chart chart({"predicted − actual", errors},
              {is_log ? "rows (log scale)" : "rows", heights,
               is_log ? Kind::logarithmic : Kind::whole_numbers, 0});
  chart.boxes(bars, "predicted");
  chart.upright_lines(std::vector{0.0}, "guide");
  return chart.finish("histogram", {"Errors",
                                    rows_of(fit),
                                    {},
                                    fmt::format("Their mean is {}. A bar is {} wide.",
                                                figure(fit.mean_error, 3), figure(width, 1))});
}

/// A bar for each lag, and the band that chance stays within.
Chart correlation_chart(std::span<const double> correlations, double first_lag, double bound) {
  Interval values{-bound, std::max(bound, 0.25)};
  std::vector<Chart::Box> bars;
  double lag = first_lag;
  for (const double value : correlations) {
    bars.push_back({{lag - 0.3, lag + 0.3}, {0, value}});
    values.include(value);
    ++lag;
  }
  const Interval lags{first_lag - 1, lag};
  Chart chart({"lag in steps", lags, Kind::whole_numbers, 0}, {"correlation", values});
  chart.boxes(bars, "predicted");
  chart.boxes(std::vector<Chart::Box>{{lags, {-bound, bound}}}, "chance");
  return chart;
}

std::string cross_correlation_plot(const Fit& fit, const CrossCorrelation& cross) {
  return correlation_chart(cross.values, 0, cross.by_chance)
      .finish("crosscorrelation",
              {"Correlation of errors with " + quoted_name(cross.input),
               rows_of(fit),
               {},
               fmt::format("With the input that many steps earlier. Bars beyond the 95% band, ±{}, "
                           "are an effect that the model has missed, or a controller’s reaction.",
                           figure(cross.by_chance, 2))});
}

std::string autocorrelation_plot(const Fit& fit, const Response& response) {
  if (response.autocorrelation.empty()) return "";
  const double bound = 1.96 / std::sqrt(static_cast<double>(response.correlated));
  const Chart chart = correlation_chart(response.autocorrelation, 1, bound);
  std::string remark = fmt::format("The 95% band of white noise is ±{}.", figure(bound, 2));
  if (response.correlated < fit.count) {
    remark += fmt::format(" From the first {} errors.", grouped(response.correlated));
  }
  return chart.finish("autocorrelation", {"Autocorrelation of errors", rows_of(fit), {}, remark});
}

Scale time_scale_of(const Response& response, TimeAxis axis, Interval extent) {
  constexpr double margin = 0.005;
  if (axis == TimeAxis::steps) return {"step", extent, Kind::whole_numbers, margin};
  const std::string name = escaped(response.time_name, 40);
  if (axis == TimeAxis::numbers) return {name, extent, Kind::linear, margin};
  // Times of day alone count from the first day of 1970.
  const bool has_day = std::abs(extent.low) >= 30 * 86400;
  return {has_day ? name + ", from " + day_text(extent.low) : name, extent, Kind::dates, margin};
}

/// An empty one that has room for the traces.
Chart time_chart(std::initializer_list<std::span<const Point>> traces, const Scale& time,
                 const char* title) {
  Interval values;
  for (const std::span<const Point> trace : traces) {
    for (const Point& point : trace) {
      if (is_drawable(point.y)) values.include(point.y);
    }
  }
  return {time, {title, values}};
}

std::string time_plot(const Traces& traces, const Scale& time, std::span<const double> starts,
                      std::string_view shape, Caption caption) {
  Chart chart = time_chart({traces.actual, traces.predicted}, time, "value");
  chart.upright_lines(starts, "boundary");
  chart.line(traces.actual, "actual");
  chart.line(traces.predicted, "predicted");
  caption.legend = {{"actual", "actual"}, {"predicted", "predicted"}};
  return chart.finish(shape, caption);
}

std::string response_plots(const Fit& fit, const Response& response, bool has_feedback) {
  const Scale time = time_scale_of(response, response.axis, response.extent);
  Caption caption{"Response over time", rows_of(fit), {}, grouped(response.steps) + " steps"};
  if (response.sequences > 1) {
    caption.remark += fmt::format(" in {} sequences{}", grouped(response.sequences),
                                  response.axis == TimeAxis::steps ? ", end to end" : "");
  }
  if (fit.horizon > 0)
    caption.remark += ", with a new forecast after " + counted(fit.horizon, "step");
  caption.remark += has_feedback ? ", with the model running freely on its own outputs." : ".";
  if (response.errors.empty())
    return time_plot(response.whole, time, response.starts, "response", caption);

  caption.remark += " The lines keep the lowest and the highest value of each stretch.";
  Chart errors = time_chart({response.errors}, time, "error");
  errors.line(response.errors, "error");
  const std::vector<Point>& close = response.close_up.actual;
  const std::string sequence =
      fmt::format("{} sequence {}", split_word(fit.split), response.close_up_sequence);
  return time_plot(response.whole, time, response.starts, "response envelope", caption) +
         errors.finish("response errors", {"Error over time", rows_of(fit)}) +
         time_plot(
             response.close_up,
             time_scale_of(response, response.close_up_axis, {close.front().x, close.back().x}), {},
             "response", {"Around the largest error", sequence});
}

}  // namespace

std::string fit_plots(const Fit& fit, bool has_feedback) {
  std::string markup = element("h3", quoted_name(fit.target));
  if (fit.undrawable > 0) {
    markup +=
        note(fmt::format("Left out for a value that is too large or not finite: {} of the {}.",
                         grouped(fit.undrawable), rows_of(fit)));
  }
  if (fit.count == 0) {
    return element("article",
                   markup + note(fmt::format("The {} have nothing to draw.", rows_of(fit))));
  }
  std::string plots = scatter_plot(fit) + error_histogram(fit), over_time;
  if (fit.response) {
    plots += autocorrelation_plot(fit, *fit.response);
    for (const CrossCorrelation& it : fit.response->inputs)
      plots += cross_correlation_plot(fit, it);
    over_time = response_plots(fit, *fit.response, has_feedback);
  }
  return element("article", markup + element("div", plots, "plots") + over_time +
                                daily_plot(fit.daily, rows_of(fit))) +
         "\n";
}

}  // namespace nnrun::page
