#include "options.hpp"

#include <CLI/CLI.hpp>

#include "base/error.hpp"
#include "runtime/discovery.hpp"
#include "usage/parser_usage.hpp"

namespace nnrun {
namespace {

constexpr const char* footer = R"(Examples:
  nnconform cpu --level quick        # an installed backend
  nnconform ./nnrun-mine.so --filter matmul
  nnconform cuda --devices 0,1 --junit report.xml
  nnconform cpu --eval tanh 0.0595   # one value beside the true one

Exit status:
  0  every case that ran passed
  1  a case failed, none ran, or the file is no plugin of this ABI
  2  bad usage
  3  there is no such plugin, or it has no driver or device

See also:
nnrun(1), and share/doc/nnrun/docs/conformance.md in the installation.)";

std::vector<std::string> plugin_names(const Usage::Option& option) {
  std::vector<std::string> names;
  if (!option.is_positional()) return names;
  for (const PluginFile& plugin : find_plugins()) names.push_back(plugin.name);
  return names;
}

}  // namespace

std::optional<ConformOptions> parse_options(int argc, char** argv) {
  ConformOptions options{.words = {argv + 1, argv + argc}};
  CLI::App app("Checks that a backend of nnrun keeps the ABI, bit for bit.", "nnconform");
  app.set_version_flag("--version", "nnconform " NNRUN_VERSION);
  app.footer(footer);
  app.formatter(std::make_shared<PlainFormatter>());
  app.add_option("PLUGIN", options.plugin,
                 "A backend's name, or a plugin's path; --eval alone takes reference");
  app.add_option("--devices", options.devices, "Test each of these, such as 0,1")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--threads", options.threads, "The most threads the plugin may use; 0 for all")
      ->type_name("N");
  app.add_option("--level", options.level, "How much to test")
      ->check(CLI::IsMember({"quick", "default", "long"}));
  app.add_option("--seed", options.seed, "Of the random programs; 1 by default")->type_name("N");
  app.add_option("--filter", options.filters, "Only the cases whose names hold this; repeatable")
      ->allow_extra_args(false);
  app.add_option("--exclude", options.exclusions, "Not the cases whose names hold this; repeatable")
      ->allow_extra_args(false);
  app.add_option("--case", options.one_case, "Print and run one case, or one pack of cases")
      ->type_name("NAME");
  app.add_option("--eval", options.evaluation,
                 "Show one value beside the true one: --eval tanh 0.0595")
      ->type_name("FUNCTION X")
      ->expected(2)
      ->allow_extra_args(false);
  app.add_flag("--list", options.list, "Print the cases' names, and run nothing");
  app.add_flag("--digests", options.digests,
               "Print the digests of the training runs, to be stored");
  app.add_option("--jobs", options.jobs, "Worker processes")
      ->type_name("N")
      ->check(CLI::Range(1, 256));
  app.add_flag("--in-process", options.in_process, "No workers and no time limit, for debuggers")
      ->excludes("--jobs");
  app.add_option("--timeout", options.timeout, "For one program; 120 by default")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.01, 1e6));
  app.add_option("--max-failures", options.max_failures,
                 "Stop after this many, 10 by default; 0 never stops")
      ->type_name("N");
  app.add_flag("--json", options.json, "Print the report as JSON");
  app.add_option("--junit", options.junit, "Also write the report to this file, as JUnit XML")
      ->type_name("FILE");
  app.add_flag("--quiet", options.quiet, "Print failures and nothing else");
  if (const auto text = describe_usage(app, options.words, plugin_names)) {
    fmt::print("{}", *text);
    return std::nullopt;
  }
  app.add_option("--worker", options.worker_device)->group("");  // Hidden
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
