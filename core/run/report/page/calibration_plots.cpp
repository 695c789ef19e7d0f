#include <fmt/format.h>

#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

/// Shares against those that were promised, which the diagonal meets.
Chart promise_chart(const char* promised, const char* found, std::span<const Point> points) {
  Chart chart({promised, {0, 1}}, {found, {0, 1}});
  chart.line(std::vector<Point>{{0, 0}, {1, 1}}, "guide");
  chart.line(points, "predicted");
  chart.dots(points, "predicted");
  return chart;
}

std::string coverage_plot(const Coverage& it) {
  const std::string remark = fmt::format(
      "{} intervals hold {} of {} rows, and are {} wide on average.", percent(Coverage::level),
      percent(it.covered / it.rows), grouped(static_cast<int64_t>(it.rows)), figure(it.mean_width));
  return promise_chart("level", "share covered", it.curve)
      .finish("coverage", {"Intervals of " + quoted_name(it.target), "test rows", {}, remark});
}

std::string reliability_plot(const Reliability& it) {
  Chart chart = promise_chart("probability", "share that is right", it.points());
  // Bars along the bottom tell which points rest on few rows.
  const double most = std::ranges::max(it.bins, {}, &Reliability::Bin::rows).rows;
  const double width = 1 / static_cast<double>(it.bins.size());
  std::vector<Chart::Box> bars;
  for (double start = 0; const Reliability::Bin& bin : it.bins) {
    if (bin.rows > 0) bars.push_back({{start, start + 0.95 * width}, {0, bin.rows / most / 4}});
    start += width;
  }
  chart.boxes(bars, "chance");
  const std::string remark = fmt::format(
      "For {}. The expected calibration error is {}, and the bars count the rows.{}",
      it.label.empty() ? "the likeliest class" : "the class " + element("q", quoted_name(it.label)),
      percent(it.expected_calibration_error()),
      it.has_class_weights ? " Class weights tilt the probabilities on purpose." : "");
  return chart.finish(
      "reliability",
      {"Reliability of " + quoted_name(it.target), split_word(it.split) + " rows", {}, remark});
}

}  // namespace

std::string calibration_plots(const Summary& summary, const Findings& findings) {
  std::string plots;
  for (const Coverage& it : summary.coverage) plots += it.curve.empty() ? "" : coverage_plot(it);
  for (const Reliability& it : findings.reliabilities) plots += reliability_plot(it);
  if (plots.empty()) return "";
  const bool has_more = summary.coverage.size() > Findings::most_fits;
  return element("article", element("div", plots, "plots calibration") +
                                (has_more ? note("The other targets are in run.json.") : ""));
}

}  // namespace nnrun::page
