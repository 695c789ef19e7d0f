#include <fmt/format.h>

#include "data/clock.hpp"
#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

using Day = DailyTotals::Day;

double start_of(const Day& day) { return static_cast<double>(day.number) * seconds_in_a_day; }

std::string day_table(std::span<const Day> days) {
  std::string body;
  for (const Day& day : days) {
    body +=
        element("tr", element("td", day_text(start_of(day)), "text") +
                          element("td", grouped(day.rows), "muted") +
                          element("td", figure(day.actual)) + element("td", figure(day.predicted)));
  }
  const std::string head = element("tr", element("th", "Day", "text") + element("th", "Rows") +
                                             element("th", "Actual") + element("th", "Predicted"));
  return element("details", element("summary", "Each day’s totals") +
                                table(head, element("tbody", body), "days"));
}

void draw_days(std::span<const Day> days, double Day::* total, double side, const char* style,
               Chart& chart) {
  constexpr int64_t most_bars = 130;
  constexpr size_t stretches = 400;
  if (days.back().number - days.front().number >= most_bars) {
    std::vector<Point> points =
        thinned(days.size(), stretches, [&](size_t index) { return days[index].*total; });
    for (Point& point : points) point.x = start_of(days[static_cast<size_t>(point.x) - 1]);
    return chart.line(points, style);
  }
  std::vector<Chart::Box> bars;
  for (const Day& day : days) {
    const double middle = start_of(day);
    if (is_drawable(day.*total))
      bars.push_back({{middle, middle + side * seconds_in_a_day}, {0, day.*total}});
  }
  chart.boxes(bars, style);
}

}  // namespace

std::string daily_plot(const DailyTotals& totals, std::string_view rows) {
  constexpr size_t most_listed = 100;
  const std::vector<Day>& days = totals.days;
  if (days.size() < 2) return "";
  Interval values{0, 0};
  Day all;
  for (const Day& day : days) {
    for (const double total : {day.actual, day.predicted}) {
      if (is_drawable(total)) values.include(total);
    }
    all.actual += day.actual;
    all.predicted += day.predicted;
  }
  // With room for a few days, so that no tick marks an hour.
  const double margin =
      std::max(0.6, 4 - static_cast<double>(days.back().number - days.front().number) / 2) *
      seconds_in_a_day;
  const Interval span{start_of(days.front()) - margin, start_of(days.back()) + margin};
  Chart chart({"day", span, Scale::Kind::dates, 0},
              {totals.step > 0 ? "value × hours" : "sum of the rows", values});
  draw_days(days, &Day::actual, -0.38, "actual", chart);
  draw_days(days, &Day::predicted, 0.38, "predicted", chart);
  std::string remark = fmt::format("In all, {} predicted for an actual {}.", figure(all.predicted),
                                   figure(all.actual));
  if (totals.step > 0)
    remark += fmt::format(" A row lasts {} s, so watts give watt-hours.", figure(totals.step));
  return chart.finish("response", {"Totals by day",
                                   std::string(rows),
                                   {{"actual", "actual"}, {"predicted", "predicted"}},
                                   remark}) +
         (days.size() <= most_listed ? day_table(days) : "");
}

}  // namespace nnrun::page
