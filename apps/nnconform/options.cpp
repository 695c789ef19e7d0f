#include "options.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"

namespace nnrun {

std::optional<ConformOptions> parse_options(int argc, char** argv) {
  ConformOptions options;
  CLI::App app("Checks that a backend of nnrun keeps the ABI, bit for bit.", "nnconform");
  app.set_version_flag("--version", "nnconform " NNRUN_VERSION);
  app.add_option("plugin", options.plugin,
                 "A backend's name, or a plugin's path; --eval alone takes reference");
  app.add_option("--devices", options.devices, "Test each of these, such as 0,1")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--threads", options.threads, "The most threads the plugin may use; 0 for all");
  app.add_option("--level", options.level, "How much to test")
      ->check(CLI::IsMember({"quick", "default", "long"}));
  app.add_option("--seed", options.seed, "Of the random programs")->capture_default_str();
  app.add_option("--filter", options.filters, "Only the cases whose names hold this; repeatable")
      ->allow_extra_args(false);
  app.add_option("--exclude", options.exclusions, "Not the cases whose names hold this; repeatable")
      ->allow_extra_args(false);
  app.add_option("--case", options.one_case, "Print and run one case, or one pack of cases");
  app.add_option("--eval", options.evaluation,
                 "Show one value beside the true one: --eval tanh 0.0595")
      ->expected(2)
      ->allow_extra_args(false);
  app.add_flag("--list", options.list, "Print the cases' names, and run nothing");
  app.add_flag("--digests", options.digests,
               "Print the digests of the training runs, to be stored");
  app.add_option("--jobs", options.jobs, "Worker processes")->check(CLI::Range(1, 256));
  app.add_flag("--in-process", options.in_process, "No workers and no time limit, for debuggers")
      ->excludes("--jobs");
  app.add_option("--timeout", options.timeout, "Seconds for one program")
      ->check(CLI::Range(0.01, 1e6))
      ->capture_default_str();
  app.add_option("--max-failures", options.max_failures, "Stop after this many; 0 never stops")
      ->capture_default_str();
  app.add_flag("--json", options.json, "Print the report as JSON");
  app.add_option("--junit", options.junit, "Also write the report to this file, as JUnit XML");
  app.add_flag("--quiet", options.quiet, "Print failures and nothing else");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see nnconform --help", error.what());
  }
  if (options.plugin.empty() && options.evaluation.empty()) {
    throw InputError(
        "name a backend or a plugin's path, as in: nnconform cpu; see nnconform --help");
  }
  if (options.plugin.empty()) options.plugin = "reference";
  return options;
}

}  // namespace nnrun
