#include <fmt/format.h>

#include <map>

#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

/// One split's scores of a target, or of all.
struct ScoreLine {
  std::string split;
  const Scores* model;
  const Scores* baseline;
};

struct ScoreGroup {
  std::string title;
  std::vector<ScoreLine> lines;
};

std::string score_cells(const Scores& scores, std::string_view style) {
  std::string cells;
  for (const auto& [name, value] : scores) {
    cells += element("td", name == "accuracy" ? percent(value) : figure(value), style);
  }
  return cells;
}

std::string score_titles(const Scores& scores) {
  static const std::map<std::string, const char*> titles{{"rmse", "RMSE"},
                                                         {"mae", "MAE"},
                                                         {"one_step_rmse", "One-step RMSE"},
                                                         {"accuracy", "Accuracy"}};
  std::string cells;
  for (const auto& [name, value] : scores) cells += element("th", titles.at(name));
  return cells;
}

std::string share_cell(const ScoreLine& line, bool has_classes) {
  const auto error = [&](const Scores* it) {
    return has_classes ? 1 - main_score(*it) : main_score(*it);
  };
  const double share = error(line.model) / error(line.baseline);
  if (!std::isfinite(share)) return element("td", "–", "share");
  return element("td",
                 fmt::format(R"({}<span class="meter"><i style="width:{:.1f}%"></i></span>)",
                             percent(share), 100 * std::min(share, 1.0)),
                 share < 1 ? "share" : "share bad");
}

std::string group_rows(const ScoreGroup& group, bool has_classes) {
  std::string rows;
  for (const ScoreLine& line : group.lines) {
    const std::string title =
        fmt::format(R"(<th class="text" rowspan="{}">{}</th>)", group.lines.size(), group.title);
    rows += element("tr",
                    (rows.empty() ? title : "") + element("td", split_word(line.split), "text") +
                        score_cells(*line.model, "") + score_cells(*line.baseline, "muted") +
                        share_cell(line, has_classes),
                    &line == &group.lines.back() ? "last" : "") +
            "\n";
  }
  return element("tbody", rows);
}

/// Each target's, in their order. With few rows, one may lack a split that another has.
std::vector<ScoreGroup> target_groups(const Summary& summary) {
  std::vector<ScoreGroup> groups;
  std::map<std::string_view, size_t> places;
  for (size_t split = 0; split < summary.metrics.size(); ++split) {
    const Metrics& metrics = summary.metrics[split];
    for (size_t target = 0; const auto& [name, scores] : metrics.per_target) {
      const auto [place, is_new] = places.emplace(name, groups.size());
      if (is_new) groups.push_back({quoted_name(name)});
      groups[place->second].lines.push_back(
          {metrics.split, &scores, &summary.baseline.metrics[split].per_target[target++].second});
    }
  }
  return groups;
}

}  // namespace

std::string score_table(const Summary& summary) {
  constexpr size_t most_in_full = 8, most_targets = 100;
  const bool has_classes = summary.baseline.task == Task::classification;
  std::vector<ScoreGroup> groups = target_groups(summary);
  std::string remark =
      has_classes
          ? fmt::format(
                "The baseline always predicts {}, the most common class of the training rows.",
                groups.size() > 1 ? "for each target one label"
                                  : element("q", quoted_name(summary.baseline.label)))
          : "In the targets’ own units. The baseline always predicts the mean of the training "
            "rows.";
  std::string body;
  if (groups.size() > 1) {
    ScoreGroup all{"<em>All targets</em>"};
    for (size_t split = 0; const Metrics& metrics : summary.metrics) {
      all.lines.push_back(
          {metrics.split, &metrics.overall, &summary.baseline.metrics[split++].overall});
    }
    body = group_rows(all, has_classes);
  }
  if (groups.size() > most_in_full) {
    for (ScoreGroup& group : groups) group.lines = {group.lines.back()};
    remark += groups.size() > most_targets ? fmt::format(" Listed are the first {} of {} targets",
                                                         most_targets, grouped(groups.size()))
                                           : " Targets are listed";
    remark += " with one split each; run.json has all.";
    groups.resize(std::min(groups.size(), most_targets));
  }
  for (const ScoreGroup& group : groups) body += group_rows(group, has_classes);
  const Scores& model = summary.metrics.front().overall;
  const Scores& baseline = summary.baseline.metrics.front().overall;
  const std::string head = fmt::format(
      R"(<tr><td colspan="2"></td><th colspan="{}" class="over">Model</th>)"
      R"(<th colspan="{}" class="over">Baseline</th><td></td></tr>)"
      R"(<tr><th class="text">Target</th><th class="text">Rows</th>{}{}<th>{} ÷ baseline</th></tr>)",
      model.size(), baseline.size(), score_titles(model), score_titles(baseline),
      has_classes ? "Mistakes" : "RMSE");
  return table(head, body, "scores") + note(remark);
}

}  // namespace nnrun::page
