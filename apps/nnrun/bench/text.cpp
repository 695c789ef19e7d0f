#include <fmt/format.h>

#include "base/facts.hpp"
#include "bench/bench.hpp"
#include "ir/catalog.hpp"

namespace nnrun::bench {
namespace {

std::string rate_text(double per_second, bool counts_bytes) {
  const double billions = per_second / 1e9;
  return fmt::format("{:.{}f} {}", billions, billions < 100 ? 1 : 0,
                     counts_bytes ? "GB/s" : "GFLOP/s");
}

std::string ceilings_text(const Entrant& entrant) {
  std::string text;
  for (const auto& [type, flops] : entrant.most_flops) {
    text +=
        fmt::format(", {} in {}", rate_text(flops, false), type_name(static_cast<uint32_t>(type)));
  }
  if (entrant.most_bytes) text += ", " + rate_text(*entrant.most_bytes, true);
  return text.empty() ? "" : "; at most" + text.substr(1);
}

std::string aligned(double seconds) { return fmt::format("{:>9}", duration_text(seconds)); }

std::string parts_text(std::string_view title, const std::vector<Part>& parts) {
  double total = 0;
  for (const Part& part : parts) total += part.seconds;
  std::string text = fmt::format("    {:42}{}\n", title, aligned(total));
  for (const Part& part : parts) {
    text += fmt::format("      {:40}{} {:4.0f}%\n", part.name, aligned(part.seconds),
                        100 * part.seconds / total);
  }
  return text;
}

std::string result_text(const Result& result, bool counts_bytes) {
  std::string text = fmt::format("  {:15}", result.device);
  if (!result.failure.empty()) return fmt::format("{}failed: {}\n", text, result.failure);
  if (!result.why_skipped.empty()) return fmt::format("{}skipped: {}\n", text, result.why_skipped);
  text += fmt::format("{} a step {:>15}", aligned(result.seconds_per_step),
                      rate_text(result.per_second, counts_bytes));
  if (const auto share = result.share_of_ceiling) {
    text += fmt::format(" {:4.0f}% of its ceiling", 100 * *share);
  }
  if (!result.digests.empty()) text += fmt::format("   digest {:016x}", result.digests.front());
  text += "\n";
  if (!result.breakdown) return text;
  text += parts_text("the run", result.breakdown->run);
  if (!result.breakdown->step.empty()) {
    return text + parts_text("a step, without an epoch's own work", result.breakdown->step);
  }
  return text + "    a step's parts can't be told apart here: some of them took longer than all\n";
}

}  // namespace

std::string report_text(const Report& report) {
  std::vector<Fact> devices;
  devices.reserve(report.entrants.size() + report.absent.size());
  for (const Entrant& entrant : report.entrants) {
    devices.push_back({entrant.name, entrant.device.info().name + ceilings_text(entrant)});
  }
  for (const SurveyedPlugin& plugin : report.absent) {
    devices.push_back({plugin.file.name, "left out: " + plugin.failure});
  }
  std::string text = facts_text(devices);
  for (const WorkloadResults& workload : report.workloads) {
    text += fmt::format("\n{}: {}{}\n", workload.name, workload.description,
                        workload.is_exact ? "" : ", in fast math");
    for (const Result& result : workload.results)
      text += result_text(result, workload.counts_bytes);
    if (const std::optional<bool> is_identical = workload.is_identical()) {
      text += *is_identical ? "  the devices' results are identical\n"
                            : "  the devices' results DIFFER; nnconform finds which is wrong\n";
    }
  }
  return text;
}

}  // namespace nnrun::bench
