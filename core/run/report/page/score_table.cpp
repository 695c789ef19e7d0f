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

struct ScoreColumn {
  std::string_view name, title;
  bool is_share = false;
  bool is_of_baseline = false;  ///< It is shown for the baseline too
};

/// Those that some target has.
std::vector<ScoreColumn> columns_of(const Metrics& metrics) {
  std::vector<ScoreColumn> columns{{"rmse", "RMSE", false, true},
                                   {"mae", "MAE", false, true},
                                   {"one_step_rmse", "One-step RMSE"},
                                   {"r2", "R²"},
                                   {"bias", "Bias"},
                                   {"total_error", "Total", true},
                                   {"accuracy", "Accuracy", true, true},
                                   {"precision", "Precision"},
                                   {"recall", "Recall"},
                                   {"f1", "F1"},
                                   {"auc", "AUC"},
                                   {"log_loss", "Log loss", false, true}};
  std::erase_if(columns, [&](const ScoreColumn& column) {
    const auto has_it = [&](const auto& target) {
      return std::ranges::count(target.second, column.name, &Scores::value_type::first) > 0;
    };
    return std::ranges::none_of(metrics.per_target, has_it) ||
           (column.name == "total_error" && !metrics.has_totals);
  });
  return columns;
}

std::string score_text(const ScoreColumn& column, double value) {
  if (!column.is_share) return figure(value);
  if (column.name == "accuracy" || !std::isfinite(value)) return percent(value);
  return fmt::format("{}{:.1f}%", value < 0 ? "−" : "+", 100 * std::abs(value));
}

/// Calls `cell_of(column, is_of_baseline)` for the model's columns, and then for the baseline's.
std::string score_cells(std::span<const ScoreColumn> columns, const auto& cell_of) {
  std::string own, trivial;
  for (const ScoreColumn& column : columns) {
    own += cell_of(column, false);
    if (column.is_of_baseline) trivial += cell_of(column, true);
  }
  return own + trivial;
}

std::string score_remark(std::span<const ScoreColumn> columns) {
  const auto has = [&](const char* name) {
    return std::ranges::count(columns, name, &ScoreColumn::name) > 0;
  };
  std::string remark;
  if (has("bias")) remark += " Bias is the mean error.";
  if (has("total_error")) remark += " Total is the error of the rows’ sum.";
  if (has("recall")) remark += " Precision, recall and F1 are those of being on.";
  if (has("auc")) remark += " F1 and AUC are means over the classes.";
  return remark;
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

std::string group_rows(const ScoreGroup& group, std::span<const ScoreColumn> columns,
                       bool has_classes) {
  std::string rows;
  for (const ScoreLine& line : group.lines) {
    const std::string title =
        fmt::format(R"(<th class="text" rowspan="{}">{}</th>)", group.lines.size(), group.title);
    const auto cell_of = [&](const ScoreColumn& column, bool is_of_baseline) {
      const double score = score_named(is_of_baseline ? *line.baseline : *line.model, column.name);
      return element("td", score_text(column, score), is_of_baseline ? "muted" : "");
    };
    rows += element("tr",
                    (rows.empty() ? title : "") + element("td", split_word(line.split), "text") +
                        score_cells(columns, cell_of) + share_cell(line, has_classes),
                    &line == &group.lines.back() ? "last" : "") +
            "\n";
  }
  return element("tbody", rows);
}

/// Each target's, in their order. With few rows, one may lack a split that another has.
std::vector<ScoreGroup> target_groups(std::span<const Metrics> splits, const Baseline& baseline) {
  std::vector<ScoreGroup> groups;
  std::map<std::string_view, size_t> places;
  for (size_t split = 0; split < splits.size(); ++split) {
    const Metrics& metrics = splits[split];
    for (size_t target = 0; const auto& [name, scores] : metrics.per_target) {
      const auto [place, is_new] = places.emplace(name, groups.size());
      if (is_new) groups.push_back({quoted_name(name)});
      groups[place->second].lines.push_back(
          {metrics.split, &scores, &baseline.metrics[split].per_target[target++].second});
    }
  }
  return groups;
}

}  // namespace

std::string score_table(std::span<const Metrics> splits, const Baseline& baseline) {
  constexpr size_t most_in_full = 8, most_targets = 100;
  const bool has_classes = baseline.task == Task::classification;
  std::vector<ScoreGroup> groups = target_groups(splits, baseline);
  const std::vector<ScoreColumn> columns = columns_of(splits.front());
  std::string remark =
      has_classes
          ? fmt::format("The baseline always predicts {}, the most common class of {} rows.",
                        groups.size() > 1 ? "for each target one label"
                                          : element("q", quoted_name(baseline.label)),
                        baseline.rows)
      : baseline.season > 0
          ? fmt::format("In the targets’ own units, from every origin. The baseline repeats {}.",
                        baseline.repeated())
          : fmt::format(
                "In the targets’ own units. The baseline always predicts the mean of {} rows.",
                baseline.rows);
  remark += score_remark(columns);
  std::string body;
  if (groups.size() > 1) {
    ScoreGroup all{"<em>All targets</em>"};
    for (size_t split = 0; const Metrics& metrics : splits) {
      all.lines.push_back({metrics.split, &metrics.overall, &baseline.metrics[split++].overall});
    }
    body = group_rows(all, columns, has_classes);
  }
  if (groups.size() > most_in_full) {
    for (ScoreGroup& group : groups) group.lines = {group.lines.back()};
    remark += groups.size() > most_targets ? fmt::format(" Listed are the first {} of {} targets",
                                                         most_targets, grouped(groups.size()))
                                           : " Targets are listed";
    remark += " with one split each; run.json has all.";
    groups.resize(std::min(groups.size(), most_targets));
  }
  for (const ScoreGroup& group : groups) body += group_rows(group, columns, has_classes);
  const auto title_of = [](const ScoreColumn& column, bool) { return element("th", column.title); };
  const std::string head = fmt::format(
      R"(<tr><td colspan="2"></td><th colspan="{}" class="over">Model</th>)"
      R"(<th colspan="{}" class="over">Baseline</th><td></td></tr>)"
      R"(<tr><th class="text">Target</th><th class="text">Rows</th>{}<th>{} ÷ baseline</th></tr>)",
      columns.size(), std::ranges::count(columns, true, &ScoreColumn::is_of_baseline),
      score_cells(columns, title_of), has_classes ? "Mistakes" : "RMSE");
  return table(head, body, "scores") + note(remark);
}

}  // namespace nnrun::page
