#include "run/report/page/chart.hpp"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {

std::string horizon_plots(const Metrics& metrics, const Baseline& baseline) {
  std::string plots;
  for (size_t target = 0; target < std::min(metrics.by_horizon.size(), Findings::most_fits);
       ++target) {
    const auto& [name, steps] = metrics.by_horizon[target];
    if (steps.size() < 2) return "";
    Interval errors{0, 0};
    const auto trace_of = [&](const std::vector<Scores>& scores) {
      constexpr size_t stretches = 200;
      std::vector<Point> points =
          thinned(scores.size(), stretches, [&](size_t step) { return main_score(scores[step]); });
      for (const Point& point : points) errors.include(is_drawable(point.y) ? point.y : 0);
      return points;
    };
    const std::vector<Point> own = trace_of(steps);
    const std::vector<Point> naive =
        trace_of(baseline.metrics[baseline.held_out()].by_horizon[target].second);
    Chart chart({"steps ahead", {1, static_cast<double>(steps.size())}, Scale::Kind::whole_numbers},
                {"RMSE", errors});
    chart.line(naive, "actual");
    chart.line(own, "predicted");
    plots += chart.finish("response", {"Error by horizon of " + quoted_name(name),
                                       split_word(metrics.split) + " rows",
                                       {{"predicted", "model"}, {"actual", baseline.repeated()}}});
  }
  return plots;
}

}  // namespace nnrun::page
