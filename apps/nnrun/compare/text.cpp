#include "compare/text.hpp"

#include <fmt/format.h>

#include <array>

#include "base/facts.hpp"
#include "ir/catalog.hpp"

namespace nnrun::checking {
namespace {

std::string device_text(const DeviceInfo& device) {
  std::string text = fmt::format("  device {}: {}", device.index, device.name);
  if (device.memory_bytes != 0) text += ", " + size_text(device.memory_bytes);
  text += "\n";
  if (!device.driver.empty()) text += fmt::format("    driver: {}\n", device.driver);
  if (!device.unusable.empty()) return text + fmt::format("    unavailable: {}\n", device.unusable);
  for (uint32_t type = 0; type < NNRUN_TYPE_COUNT; ++type) {
    if ((device.types & NNRUN_BIT(type)) == 0) {
      text += fmt::format("    no {}\n", type_name(type));
    } else if (!device.inexact[type].empty()) {
      text += fmt::format("    {} only with math = \"fast\": {}\n", type_name(type),
                          device.inexact[type]);
    }
  }
  return text;
}

std::string plugin_text(const SurveyedPlugin& plugin) {
  const auto& [name, file] = plugin.file;
  if (!plugin.failure.empty()) {
    return fmt::format("{} ({})\n  unavailable: {}\n", name, file.string(), plugin.failure);
  }
  std::string text = fmt::format("{} {} ({})\n", name, plugin.version, file.string());
  for (const DeviceInfo& device : plugin.devices) text += device_text(device);
  return text;
}

using Verdict = Verification::Verdict;

std::string shortened(const std::string& text, size_t length) {
  return text.size() <= length ? text : text.substr(0, length - 3) + "...";
}

std::string distance_text(const Distance& apart, const std::string& baseline) {
  std::vector<Row> rows{{"weights", fmt::format("{:.2g} of their norm apart; at most {:.2g} in one",
                                                apart.relative, apart.largest)}};
  for (const auto& [name, expected, actual] : apart.scores) {
    rows.push_back(
        {name, fmt::format("{:.8g}, {:+.2g} from {}", actual, actual - expected, baseline)});
  }
  return table_text(rows, "  ");
}

std::string attempts_text(const Comparison& comparison) {
  std::vector<Row> rows{{"backend", "device", "start-up", "training", "fingerprint"}};
  for (const Comparison::Entry& entry : comparison.entries) {
    const Attempt& it = entry.attempt;
    rows.push_back(
        {it.name, shortened(it.device, 40), fmt::format("{:6.2f} s", it.seconds_to_start),
         fmt::format("{:6.2f} s", it.seconds_to_train),
         it.result ? it.result->summary.fingerprint.substr(0, 16) : "none: it diverged"});
  }
  std::string text = table_text(rows);
  if (!comparison.left_out.empty()) text += "\n";
  for (auto [name, reason] : comparison.left_out) {
    const std::string repeated = fmt::format("backend {}: ", name);
    if (reason.starts_with(repeated)) reason.erase(0, repeated.size());
    text += fmt::format("{} was left out: {}\n", name, reason);
  }
  return text;
}

std::string difference_text(const Comparison::Entry& entry, const std::string& baseline) {
  const std::string& name = entry.attempt.name;
  if (entry.finding) {
    return fmt::format("{} first differs from {} here:\n{}", name, baseline,
                       finding_text(*entry.finding, baseline, name));
  }
  if (!entry.distance)
    return fmt::format("{} and {} have no two models to compare.\n", baseline, name);
  return fmt::format("{} against {}:\n{}", name, baseline,
                     distance_text(*entry.distance, baseline));
}

std::string training_text(const Verification& found) {
  const Summary& stored = found.stored.summary;
  const std::optional<FinishedRun>& result = found.attempt.result;
  if (found.first_differing_epoch) {
    return fmt::format("training first differs in epoch {} of {}{}", *found.first_differing_epoch,
                       stored.epochs_run, result ? "" : ", and diverges");
  }
  const bool is_same = result && result->summary.fingerprint == stored.fingerprint;
  return fmt::format("training gives the stored digests of {}, {}",
                     counted(stored.epochs_run, "epoch"),
                     is_same ? "and the stored fingerprint" : "but another model file");
}

std::string causes_text(const Verification& found) {
  std::string text;
  if (found.verdict == Verdict::changed_model) {
    text +=
        fmt::format("  model.safetensors isn't the file that the run wrote: its SHA-256 is {}\n",
                    found.model_fingerprint);
  }
  for (const auto& [key, path, stored, now] : found.changed_files) {
    const char* change =
        stored.empty() ? "is new" : (now.empty() ? "is gone" : "has other contents");
    text += fmt::format("  {} ({}) {}\n", path, key, change);
  }
  if (found.verdict == Verdict::changed_rules) {
    for (const std::string& rule : found.changed_rules) text += fmt::format("  Now {}.\n", rule);
  }
  if (found.distance) text += distance_text(*found.distance, "the run");
  if (found.verdict != Verdict::changed_arithmetic) return text;
  if (found.stored.arithmetic_version != NNRUN_ARITHMETIC_VERSION) {
    return fmt::format(
        "  The run has arithmetic version {} (nnrun {}), and this nnrun has version {}.\n",
        found.stored.arithmetic_version, found.stored.nnrun_version, NNRUN_ARITHMETIC_VERSION);
  }
  return fmt::format(
      "  The data and the arithmetic version ({}) are the same, so one of the devices is wrong,\n"
      "  unless the run's files were edited. nnrun compare on its job.toml finds the "
      "instruction.\n",
      NNRUN_ARITHMETIC_VERSION);
}

}  // namespace

std::string verdict_name(const Comparison& comparison) {
  if (comparison.is_identical()) return "identical";
  return comparison.passes() ? "apart" : "different";
}

std::string verdict_name(const Verification& verification) {
  constexpr std::array names{"identical",    "apart",         "changed model",
                             "changed data", "changed rules", "changed arithmetic"};
  return names.at(static_cast<size_t>(verification.verdict));
}

std::string report_text(const Comparison& comparison) {
  const Attempt& first = comparison.entries.front().attempt;
  const size_t count = comparison.entries.size();
  std::string text = attempts_text(comparison) + "\n";
  if (comparison.is_identical()) {
    const Summary& summary = first.result->summary;
    return text +
           fmt::format(
               "identical: {} gave one model, byte for byte, after {} ({}).\nfingerprint {}\n",
               count == 2 ? "both" : fmt::format("all {}", count),
               counted(summary.epochs_run, "epoch"),
               counted(summary.epochs_run * summary.steps_per_epoch, "step"), summary.fingerprint);
  }
  std::string names;
  for (const Comparison::Entry& entry : comparison.entries) {
    if (entry.is_identical) continue;
    text += difference_text(entry, first.name) + "\n";
    names += (names.empty() ? "" : ", ") + entry.attempt.name;
  }
  return text + fmt::format("{}: {} didn't give {}'s results{}.\n", verdict_name(comparison), names,
                            first.name,
                            comparison.passes() ? ", which math = \"fast\" allows" : "");
}

std::string report_text(const Verification& verification) {
  const Summary& stored = verification.stored.summary;
  const Attempt& now = verification.attempt;
  return facts_text(
             {{"the run", fmt::format("{}: {}; {}", stored.backend, stored.device, stored.driver)},
              {"now", fmt::format("{}: {}; {}", now.name, now.device, now.driver)},
              {"fingerprint", stored.fingerprint}}) +
         fmt::format("\n{}: {}{}.\n{}", verdict_name(verification), training_text(verification),
                     verification.verdict == Verdict::apart ? ", which math = \"fast\" allows" : "",
                     causes_text(verification));
}

std::string report_text(const std::vector<SurveyedPlugin>& plugins) {
  std::string text;
  for (const SurveyedPlugin& plugin : plugins) text += plugin_text(plugin);
  if (!text.empty()) return text;
  for (const auto& folder : plugin_folders()) {
    text += fmt::format("no backend in {}\n", folder.string());
  }
  return text;
}

}  // namespace nnrun::checking
