#include "run/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "run/run_folder.hpp"

namespace nnrun {
namespace {

std::string scores_text(const Scores& scores, bool has_totals) {
  std::string text;
  for (const auto& [name, value] : scores) {
    const bool is_main = name.ends_with("rmse") || name == "mae" || name == "accuracy";
    const bool is_total = name == "total_error";
    if ((!is_main && !std::isfinite(value)) || (is_total && !has_totals)) continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name,
                        is_total ? fmt::format("{:+.1f}%", 100 * value)
                                 : fmt::format("{:.{}g}", value,
                                               is_main          ? 5
                                               : name == "bias" ? 2
                                                                : 4));
  }
  return text;
}

Fact importance_fact(const Importance& importance) {
  constexpr size_t most_named = 6;
  std::string text;
  const Scores ranked = importance.ranked();
  for (const auto& [name, growth] : std::span(ranked).first(std::min(ranked.size(), most_named)))
    text += fmt::format("{}{} {:.3g}", text.empty() ? "" : ", ", name, growth);
  return {"importance", fmt::format("{}{} (what shuffling each adds to the {} {})", text,
                                    ranked.size() > most_named ? ", ..." : "", importance.split,
                                    importance.measure)};
}

std::string reason_text(const std::string& key) {
  static const std::map<std::string, const char*> reasons{
      {stop::epochs, "train.epochs was reached"},
      {stop::patience, "the validation loss stopped falling (train.patience)"},
      {stop::diverged, "training diverged"},
      {"goal", "the training loss reached train.goal"},
      {"min_gradient", "the gradient fell below train.min_gradient"},
      {"min_step", "no step lowered the loss"},
      {"mu_max", "no step lowered the loss before mu passed train.mu_max"}};
  const auto known = reasons.find(key);
  return known == reasons.end() ? key : known->second;
}

std::vector<Fact> lone_ending(const Summary& summary) {
  std::string text = counted(summary.epochs_run, "epoch");
  if (summary.best_epoch != summary.epochs_run) {
    text += fmt::format("; the model is that of epoch {}", summary.best_epoch);
  } else if (summary.stop == stop::epochs && summary.members.front().validation_loss) {
    text += "; the last was the best, so more may help";
  }
  return {{"trained", text}, {"stopped", reason_text(summary.stop)}};
}

std::string choice_text(const Summary& summary) {
  const std::vector<MemberSummary>& members = summary.members;
  const auto chosen = std::ranges::find_if(members, &MemberSummary::is_in_model);
  const bool is_per_target = !chosen->target.empty();
  if (summary.combine.empty()) return "one network for each target";
  if (summary.combine != "best") {
    const int64_t count = std::ranges::count_if(members, &MemberSummary::is_in_model);
    return is_per_target ? fmt::format("for each target the {} of its members, {} in all",
                                       summary.combine, count)
                         : fmt::format("the {} of {}", summary.combine, counted(count, "member"));
  }
  if (!chosen->train_loss) {
    return fmt::format(
        "{}, since no epoch has run and there is no loss to choose by",
        is_per_target ? "for each target its first member"
                      : fmt::format("member {} (seed {})", chosen - members.begin(), chosen->seed));
  }
  return fmt::format("{} the lowest {} loss",
                     is_per_target ? "for each target the member with"
                                   : fmt::format("member {} (seed {}), which has",
                                                 chosen - members.begin(), chosen->seed),
                     chosen->validation_loss ? "validation" : "training");
}

std::vector<Fact> ensemble_ending(const Summary& summary) {
  const auto [least, most] = std::ranges::minmax(summary.members, {}, &MemberSummary::epochs_run);
  std::vector<Fact> facts{{"trained", fmt::format("{} members, for {}{}", summary.members.size(),
                                                  least.epochs_run < most.epochs_run
                                                      ? fmt::format("{} to ", least.epochs_run)
                                                      : "",
                                                  counted(most.epochs_run, "epoch"))}};
  std::map<std::string, int64_t> stops;
  for (const MemberSummary& member : summary.members) ++stops[member.stop];
  for (const auto& [key, count] : stops) {
    facts.push_back({facts.size() == 1 ? "stopped" : "",
                     fmt::format("{}: {}", counted(count, "member"), reason_text(key))});
  }
  facts.push_back({"model", choice_text(summary)});
  return facts;
}

std::vector<Fact> score_facts(const Summary& summary) {
  std::vector<Fact> facts;
  for (const Metrics& metrics : summary.metrics) {
    const bool is_out_of_fold = metrics.split == "validation" && !summary.searches.empty() &&
                                summary.searches.front().has_folds;
    facts.push_back(
        {metrics.split, scores_text(metrics) + (is_out_of_fold ? ", out of fold" : "")});
    if (&metrics != &summary.held_out()) continue;
    std::ranges::move(baseline_facts(metrics, summary.baseline), std::back_inserter(facts));
    for (const Metrics& before : summary.metrics_before) {
      if (before.split != metrics.split) continue;
      facts.push_back({"before", scores_text(before) + ", by the model of model.start_from"});
    }
  }
  if (summary.importance.growth.size() > 1) facts.push_back(importance_fact(summary.importance));
  return facts;
}

}  // namespace

std::string scores_text(const Metrics& metrics) {
  return scores_text(metrics.overall, metrics.has_totals);
}

std::vector<Fact> baseline_facts(const Metrics& model, const Baseline& baseline) {
  constexpr size_t most_targets = 20;
  const Metrics& trivial = baseline.metrics[baseline.held_out()];
  std::vector<Fact> facts;
  const size_t targets = model.per_target.size();
  for (size_t target = 0; targets > 1 && targets <= most_targets && target < targets; ++target) {
    const auto& [name, scores] = model.per_target[target];
    facts.push_back(
        {"", fmt::format("{}: {} (baseline {} {:.5g})", name, scores_text(scores, model.has_totals),
                         scores.front().first, main_score(trivial.per_target[target].second))});
  }
  Scores shown = trivial.overall;
  std::erase_if(shown, [](const auto& it) {
    return it.first != "rmse" && it.first != "mae" && it.first != "accuracy" &&
           it.first != "log_loss";
  });
  const std::string how =
      baseline.season > 0
          ? "repeating " + baseline.repeated()
          : fmt::format("always predicting {} rows' {}", baseline.rows,
                        baseline.task == Task::regression ? "mean" : "commonest class");
  facts.push_back({"baseline", fmt::format("{}, by {}", scores_text(shown, false), how)});
  if (const double one_step = score_named(trivial.overall, "one_step_rmse");
      !std::isnan(one_step)) {
    facts.push_back(
        {"", fmt::format("one_step_rmse {:.5g}, by repeating the last value or season", one_step)});
  }
  facts.push_back({"", baseline.shortfall(model)});
  return facts;
}

std::vector<Fact> ending_facts(const Summary& summary) {
  std::vector<Fact> facts = search_ending(summary.searches);
  if (facts.empty()) facts = (summary.members.size() > 1 ? ensemble_ending : lone_ending)(summary);
  if (summary.math == "fast") facts.push_back(fast_math_fact());
  if (summary.seconds_per_step) {
    facts.push_back({"speed", duration_text(*summary.seconds_per_step) + " a step"});
  }
  if (!summary.devices.empty() && !summary.devices.front().transfers.empty()) {
    const auto busiest = std::ranges::max(summary.devices, {}, &DeviceSummary::bytes_sent_per_step);
    facts.push_back(
        {"traffic", fmt::format("a device sends up to {} a step{}",
                                counted(static_cast<int64_t>(busiest.bytes_sent_per_step), "byte"),
                                busiest.transfers == "direct" ? "" : ", through the host")});
  }
  return facts;
}

std::string summary_text(const Summary& summary) {
  std::vector<Fact> facts = ending_facts(summary);
  std::ranges::move(score_facts(summary), std::back_inserter(facts));
  if (!summary.coverage.empty()) {
    facts.push_back(
        {"intervals", fmt::format("those of {:.0f}% hold {:.1f}% of the test values",
                                  100 * Coverage::level, 100 * covered_share(summary.coverage))});
  }
  facts.push_back({"run", summary.folder.string()});
  facts.push_back({"report", (summary.folder / run_file::report).string()});
  facts.push_back({"fingerprint", summary.fingerprint});
  return facts_text(facts);
}

}  // namespace nnrun
