#include "run/report/page/page.hpp"

#include <fmt/format.h>

#include "nnrun/abi.h"
#include "run/report/page/markup.hpp"
#include "run/report/page/parts.hpp"

namespace nnrun::page {
namespace {

constexpr std::string_view style_sheet =
#include "style.inc"
    ;

/// `markup_of` the first `most` items, and of how many more there are.
std::string first_few(const auto& items, size_t most, const auto& markup_of,
                      const auto& markup_of_rest) {
  std::string markup;
  for (size_t index = 0; index < std::min(items.size(), most); ++index)
    markup += markup_of(items[index]);
  return items.size() <= most ? markup : markup + markup_of_rest(grouped(items.size() - most));
}

std::vector<std::string_view> target_names(const Subject& subject) {
  std::vector<std::string_view> names;
  for (const Group& group : subject.groups) {
    for (const TargetColumn& target : group.schema.file_targets()) names.push_back(target.name);
  }
  return names;
}

/// "a, b, c, d and 3 more"
std::string name_list(std::span<const std::string_view> names,
                      std::string (*spell)(std::string_view, size_t)) {
  return first_few(
      names, 4, [&](const auto& it) { return (&it == names.data() ? "" : ", ") + spell(it, 40); },
      [](const std::string& rest) { return " and " + rest + " more"; });
}

std::string heading(const Subject& subject) {
  const Schema& windows = subject.groups.front().schema;
  const Schema schema = windows.of_files();
  std::vector<std::string_view> inputs;
  inputs.reserve(schema.inputs.size());
  for (const InputColumn& input : schema.inputs) inputs.push_back(input.name);
  const std::string task = windows.forecast
                               ? "A forecast of " + counted(windows.horizon(), "step") + ","
                           : schema.task == Task::regression ? "Regression"
                           : subject.groups.size() > 1
                               ? "A class for each,"
                               : fmt::format("One of {} classes,", grouped(schema.labels.size()));
  return element("p", "nnrun report", "brand") +
         element("h1", name_list(target_names(subject), quoted_name)) +
         element("p",
                 fmt::format("{} from {}", task,
                             inputs.empty() ? "its own past"
                                            : (windows.forecast ? "its own past and " : "") +
                                                  name_list(inputs, quoted_name)),
                 "lead");
}

std::string tile(std::string_view title, std::string_view value, std::string_view detail) {
  return element("div", element("span", title) + element("b", value) + element("span", detail),
                 "tile");
}

std::string step_time(const Summary& summary) {
  std::string text = summary.seconds_per_step ? duration_text(*summary.seconds_per_step) : "–";
  return text.ends_with("us") ? text.replace(text.size() - 2, 1, "µ") : text;
}

std::string score_tile(const Metrics& metrics, const Baseline& baseline) {
  const bool has_classes = baseline.task == Task::classification;
  const auto score = [&](const Metrics& it) {
    return has_classes ? percent(main_score(it.overall)) : figure(main_score(it.overall));
  };
  return tile(split_word(metrics.split) + (has_classes ? " accuracy" : " RMSE"), score(metrics),
              "baseline " + score(baseline.metrics[baseline.held_out()]));
}

std::string tiles(const Assessment& assessment) {
  const Metrics& metrics = assessment.metrics;
  const auto of = [&](const char* name) { return figure(score_named(metrics.overall, name)); };
  const char* over = metrics.per_target.size() > 1 ? "the mean of the targets" : "";
  const std::string more =
      assessment.baseline.task == Task::classification
          ? tile("F1", of("f1"), "the mean of the classes") + tile("log loss", of("log_loss"), over)
          : tile("MAE", of("mae"), "bias " + of("bias")) + tile("R²", of("r2"), over);
  return element(
      "div",
      score_tile(metrics, assessment.baseline) + more + tile("rows", grouped(metrics.rows), ""),
      "tiles");
}

std::string tiles(const Summary& summary) {
  const size_t networks =
      summary.searches.empty() ? summary.members.size() : summary.searches.front().members;
  const bool is_lone = networks == 1;
  return element("div",
                 score_tile(summary.held_out(), summary.baseline) +
                     tile("epochs", grouped(summary.epochs_run),
                          is_lone ? "the model is from epoch " + grouped(summary.best_epoch)
                                  : "of the longest member") +
                     tile("parameters", grouped(summary.parameters),
                          is_lone ? "in " + summary.precision
                                  : fmt::format("in each of {} networks", grouped(networks))) +
                     tile("time of a step", step_time(summary),
                          escaped(summary.optimizer + " on " + summary.backend)),
                 "tiles");
}

std::string warning_list(std::span<const std::string> warnings) {
  const auto item = [](const std::string& text) {
    return element("p", "<b>Warning:</b> " + escaped(text), "warning");
  };
  return first_few(warnings, 8, item,
                   [&](const std::string& rest) { return item(rest + " more are left out"); });
}

std::string fact_list(std::span<const Fact> facts) {
  std::string_view topic;
  const auto entry = [&](const Fact& fact) {
    const bool is_new = !fact.topic.empty() && std::exchange(topic, fact.topic) != fact.topic;
    return fact.text.empty() ? ""
                             : (is_new ? element("dt", escaped(fact.topic)) : "") +
                                   element("dd", escaped(fact.text), escaped(topic)) + "\n";
  };
  return first_few(facts, 50, entry, [](const std::string& rest) {
    return element("dd", rest + " more lines, which nnrun check prints");
  });
}

std::string file_list(std::span<const DataFile> files) {
  if (files.empty()) return "";
  const auto entry = [](const DataFile& file) {
    return element("dd",
                   fmt::format("{}: {} {}", escaped(file.key), quoted_name(file.path.string(), 200),
                               element("code", file.sha256)));
  };
  return element("dt", "files") + first_few(files, 6, entry, [](const std::string& rest) {
           return element("dd", rest + " more");
         });
}

std::string section(std::string_view title, std::string_view content) {
  return element("section", element("h2", title) += content) + "\n";
}

std::string class_predictions(size_t targets, std::span<const Confusion> confusions) {
  std::string markup;
  if (confusions.size() < targets)
    markup = note(
        fmt::format("Drawn are the first {} of {} targets.", confusions.size(), grouped(targets)));
  for (const Confusion& confusion : confusions) {
    const std::string title = targets > 1 ? element("h3", quoted_name(confusion.target)) : "";
    markup += element("article", title + confusion_matrix(confusion));
  }
  return markup;
}

std::string predictions(const Subject& subject, const Findings& findings) {
  if (!findings.confusions.empty())
    return class_predictions(subject.groups.size(), findings.confusions);
  std::string markup;
  if (const size_t targets = target_names(subject).size(); findings.fits.size() < targets) {
    markup = note(fmt::format("Drawn are the {} of {} targets that gain least over the baseline.",
                              findings.fits.size(), grouped(targets)));
  }
  for (const Fit& fit : findings.fits)
    markup += fit_plots(fit, subject.groups.front().network.has_feedback());
  return markup;
}

std::string document(const Subject& subject, const std::string& opening,
                     const std::string& results) {
  const std::string setup = element(
      "article",
      network_drawing(subject) + element("dl", fact_list(subject.facts) + file_list(subject.files)),
      "setup");
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>{} – nnrun report</title>
<style>
{}</style>
</head>
<body>
<header>{}{}{}</header>
<main>
{}{}</main>
<footer>nnrun {}, arithmetic version {}</footer>
</body>
</html>
)",
                     name_list(target_names(subject), escaped), style_sheet, heading(subject),
                     opening, warning_list(subject.warnings), results,
                     section("Network and data", setup), NNRUN_VERSION, NNRUN_ARITHMETIC_VERSION);
}

}  // namespace

std::string of_finished(const Subject& subject, const Summary& summary, const Findings& findings) {
  const std::string fingerprint =
      element("p",
              element("span", "Fingerprint, the SHA-256 of model.safetensors") + " " +
                  element("code", summary.fingerprint),
              "fingerprint");
  std::vector<Fact> ending = ending_facts(summary);
  std::erase_if(ending, [](const Fact& fact) { return fact.topic == "speed"; });  // It has a tile.
  const std::string training =
      loss_plots(subject) + element("dl", fact_list(ending)) +
      (summary.searches.empty() ? member_table(summary.members) : trial_plots(summary.searches));
  const std::string calibration = calibration_plots(summary, findings);
  const std::string inputs =
      summary.importance.growth.size() < 2
          ? ""
          : section("Importance of the inputs",
                    element("article", importance_table(summary.importance)));
  std::vector warnings{summary.baseline.shortfall(summary.held_out())};
  std::erase(warnings, "");
  warnings.insert(warnings.end(), summary.warnings.begin(), summary.warnings.end());
  return document(
      subject, tiles(summary) + fingerprint + warning_list(warnings),
      section("Scores",
              element("article", score_table(summary.metrics, summary.baseline) +
                                     horizon_plots(summary.held_out(), summary.baseline))) +
          inputs + section("Training", element("article", training)) +
          section("Predictions", predictions(subject, findings)) +
          (calibration.empty() ? "" : section("Calibration", calibration)));
}

std::string of_assessed(const Model& model, const Assessment& assessment,
                        std::span<const Fact> facts) {
  Subject subject{.facts = facts, .warnings = assessment.warnings};
  for (const Ensemble& it : model.ensembles)
    subject.groups.push_back({it.schema, it.network, {}, std::ssize(it.members)});
  if (std::string text = assessment.baseline.shortfall(assessment.metrics); !text.empty())
    subject.warnings.push_back(std::move(text));
  const std::string scores = score_table({&assessment.metrics, 1}, assessment.baseline) +
                             horizon_plots(assessment.metrics, assessment.baseline);
  return document(subject, tiles(assessment),
                  section("Scores", element("article", scores)) +
                      section("Predictions", predictions(subject, assessment.findings)));
}

std::string of_unfinished(const Subject& subject, std::string_view cause) {
  return document(subject,
                  element("p", "<b>This run has no model:</b> " + escaped(cause), "warning"),
                  section("Training", element("article", loss_plots(subject))));
}

}  // namespace nnrun::page
