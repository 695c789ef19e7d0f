#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "conformance/accuracy.hpp"
#include "conformance/report.hpp"
#include "conformance/supervisor.hpp"
#include "conformance/training_cases.hpp"
#include "options.hpp"
#include "runtime/discovery.hpp"

namespace nnrun {
namespace {

using namespace conformance;

bool is_selected(const ConformOptions& options, const Case& it) {
  const auto matches = [&](const std::string& part) {
    return it.name.find(part) != std::string::npos;
  };
  return (options.one_case.empty() || options.one_case == it.name || options.one_case == it.pack) &&
         (options.filters.empty() || std::ranges::any_of(options.filters, matches)) &&
         std::ranges::none_of(options.exclusions, matches);
}

/// The first case, which loads the plugin, is always among them.
std::vector<Case> selected_cases(const ConformOptions& options) {
  const Level level = options.level == "quick"  ? Level::quick
                      : options.level == "long" ? Level::thorough
                                                : Level::standard;
  std::vector<Case> cases = all_cases(level, options.seed);
  if (!options.evaluation.empty()) {
    cases.resize(1);
    std::ranges::move(evaluation_cases(options.evaluation[0], options.evaluation[1]),
                      std::back_inserter(cases));
  }
  const std::string loading = cases.front().name;
  std::erase_if(cases,
                [&](const Case& it) { return it.name != loading && !is_selected(options, it); });
  return cases;
}

/// A plugin that is there and won't load has failed the test; one that isn't there hasn't taken it.
void require_present(const std::string& plugin) {
  if (plugin.find('/') != std::string::npos) {
    if (!std::filesystem::exists(plugin)) throw SystemError("{}: no such file", plugin);
  } else if (std::ranges::count(find_plugins(), plugin, &PluginFile::name) == 0) {
    load_plugin(plugin);  // It finds nothing to load, and says what there is instead.
  }
}

std::string replay_command(const ConformOptions& options, const std::string& self,
                           uint32_t device) {
  const auto word = [](const std::string& text) {
    return text.find(' ') == std::string::npos ? text : "'" + text + "'";
  };
  const ConformOptions usual;
  std::string command = word(self) + " " + word(options.plugin);
  if (device != 0) command += fmt::format(" --devices {}", device);
  if (options.threads != usual.threads) command += fmt::format(" --threads {}", options.threads);
  if (options.level != usual.level) command += " --level " + options.level;
  if (options.seed != usual.seed) command += fmt::format(" --seed {}", options.seed);
  if (options.timeout != usual.timeout) command += fmt::format(" --timeout {}", options.timeout);
  if (!options.evaluation.empty()) {
    command += fmt::format(" --eval {} {}", options.evaluation[0], options.evaluation[1]);
  }
  return command;
}

void print(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

Subject subject_of(const ConformOptions& options, uint32_t device) {
  return {options.plugin, device, options.threads, std::chrono::duration<double>(options.timeout)};
}

void run_report(const ConformOptions& options, Report& report) {
  Supervision supervision{options.in_process ? 0 : options.jobs, options.max_failures,
                          options.words};
  supervision.worker_arguments.insert(supervision.worker_arguments.begin(),
                                      fmt::format("--worker={}", report.device));
  const bool counts_aloud = isatty(STDERR_FILENO) != 0 && !options.quiet;
  const auto show_progress = [&](const std::string& text) {
    if (counts_aloud) fmt::print(stderr, "\r\033[K{}", text);
  };
  size_t done = 0;
  supervision.on_result = [&](size_t index, const Result& result) {
    show_progress("");
    if (result.verdict == Verdict::failed && !options.json)
      print(failure_text(report, index, result));
    show_progress(fmt::format("{} of {} cases", ++done, report.cases.size()));
  };
  report.results = run_cases(subject_of(options, report.device), report.cases, supervision);
  show_progress("");
}

void write_junit(const std::string& path, const std::vector<Report>& reports) {
  std::ofstream file(path);
  if (!(file << junit_text(reports)).flush()) throw SystemError("{}: can't be written", path);
}

ExitCode conform(const ConformOptions& options, const std::string& self) {
  if (options.digests) {
    print(
        training_digests({load_plugin(options.plugin), options.devices.front(), options.threads}));
    return ExitCode::done;
  }
  const std::vector<Case> cases = selected_cases(options);
  if (options.worker_device)
    work_for_supervisor(subject_of(options, *options.worker_device), cases);
  for (const Case& it : cases) {
    if (options.list && is_selected(options, it)) print(it.name + "\n");
    if (!options.one_case.empty() && it.write && !options.json && !options.quiet) {
      print(fmt::format("{}:\n{}\n", it.name, it.trial().text()));
    }
  }
  if (options.list) return ExitCode::done;
  require_present(options.plugin);
  std::vector<Report> reports;
  for (const uint32_t device : options.devices) {
    Report& report = reports.emplace_back(
        Report{options.plugin, device, replay_command(options, self, device), cases});
    run_report(options, report);
    if (report.count(Verdict::unavailable) > 0) break;
    if (options.json) continue;
    if (!options.evaluation.empty()) {
      print(details_text(report));
    } else if (!options.quiet || !report.passed()) {
      print(summary_text(report));
    }
  }
  if (options.json) print(json_text(reports));
  if (!options.junit.empty()) write_junit(options.junit, reports);
  for (const Result& result : reports.back().results) {
    if (result.verdict == Verdict::unavailable) throw SystemError("{}", result.cause);
  }
  return std::ranges::all_of(reports, &Report::passed) ? ExitCode::done : ExitCode::mismatch;
}

}  // namespace
}  // namespace nnrun

int main(int argc, char** argv) {
  try {
    const auto options = nnrun::parse_options(argc, argv);
    return options ? static_cast<int>(nnrun::conform(*options, argv[0])) : 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "nnconform: %s\n", error.what());
    const auto* known = dynamic_cast<const nnrun::Error*>(&error);
    return static_cast<int>(known != nullptr ? known->exit_code() : nnrun::ExitCode::failed);
  }
}
