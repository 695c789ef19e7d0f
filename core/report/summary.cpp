#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "report/facts.hpp"

namespace nnrun {
namespace {

std::string scores_text(const Scores& scores) {
  std::string text;
  for (const auto& [name, value] : scores) {
    text += fmt::format("{}{} {:.5g}", text.empty() ? "" : ", ", name, value);
  }
  return text;
}

std::string ending_text(const Summary& summary) {
  std::string text = counted(summary.epochs_run, "epoch");
  if (summary.stop == "patience") text += ", until the validation loss stopped falling";
  if (summary.best_epoch != summary.epochs_run) {
    text += fmt::format("; the model is that of epoch {}", summary.best_epoch);
  } else if (summary.epochs_run > 0 &&
             std::ranges::count(summary.metrics, "validation", &Metrics::split) > 0) {
    text += "; the last was the best, so more may help";
  }
  return text;
}

std::string duration_text(double seconds) {
  if (seconds < 999.5e-6) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 999.5e-3) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

}  // namespace

std::string summary_text(const Summary& summary) {
  constexpr size_t most_targets = 20;
  std::vector<Fact> facts{{"trained", ending_text(summary)}};
  if (summary.seconds_per_step) {
    facts.push_back({"speed", duration_text(*summary.seconds_per_step) + " a step"});
  }
  for (const Metrics& metrics : summary.metrics) {
    facts.push_back({metrics.split, scores_text(metrics.overall)});
  }
  const auto& per_target = summary.metrics.back().per_target;
  if (per_target.size() > 1 && per_target.size() <= most_targets) {
    for (const auto& [name, scores] : per_target) {
      facts.push_back({"", fmt::format("{}: {}", name, scores_text(scores))});
    }
  }
  facts.push_back({"run", summary.folder.string()});
  facts.push_back({"fingerprint", summary.fingerprint});
  return facts_text(facts);
}

}  // namespace nnrun
