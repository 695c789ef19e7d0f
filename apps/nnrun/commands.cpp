#include "commands.hpp"

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <vector>
#include "arguments.hpp"
#include "base/error.hpp"
#include "base/facts.hpp"
#include "bench/bench.hpp"
#include "compare/json.hpp"
#include "compare/text.hpp"
#include "console.hpp"
#include "data/views/query_views.hpp"
#include "io/export/export.hpp"
#include "io/files.hpp"
#include "io/matlab/import.hpp"
#include "io/model_file.hpp"
#include "process/signals.hpp"
#include "run/evaluation.hpp"
#include "run/forecasting.hpp"
#include "run/report/daily_predictions.hpp"
#include "run/report/page/page.hpp"
#include "run/report/predictions.hpp"
#include "run/run.hpp"
#include "run/serving.hpp"
#include "run/stored_run.hpp"

namespace nnrun {
namespace {

/// Whether --precision asks for f32.
bool asks_to_downcast(const Arguments& arguments, const Model& model) {
  if (arguments.precision == "f64" && model.has_type(Type::f32)) {
    throw InputError("--precision=f64: the model was trained in f32, and can only be narrowed");
  }
  return arguments.precision == "f32";
}

std::vector<Fact> run_export(const Arguments& arguments, Console& console) {
  const Model model = load_model(arguments.file);
  return export_model(model, arguments.out,
                      {asks_to_downcast(arguments, model), arguments.in_double, arguments.interval},
                      console);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw SystemError("can't write the output: {}", std::generic_category().message(errno));
  }
}

ExitCode print_report(const auto& report, const Arguments& arguments) {
  print(arguments.json ? report_json(report) : report_text(report));
  return report.passes() ? ExitCode::done : ExitCode::mismatch;
}

/// The job whose training data is this one file.
Job job_for_table(const std::string& file, std::vector<Override> overrides) {
  std::string quoted;
  for (const char letter : file) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  overrides.insert(overrides.begin(), {"data.train", '"' + quoted + '"', "the command line"});
  return make_job(overrides);
}

Job job_of(const Arguments& arguments) {
  const std::filesystem::path file = arguments.file;
  const bool names_targets =
      std::ranges::count(arguments.overrides, "data.targets", &Override::key) > 0 ||
      std::ranges::count(arguments.overrides, "model.start_from", &Override::key) > 0;
  if (strcasecmp(file.extension().c_str(), ".toml") == 0)
    return load_job(file, arguments.overrides);
  if (names_targets) return job_for_table(arguments.file, arguments.overrides);
  if (std::error_code absent; !exists(file, absent)) {
    throw InputError("{}: no such file or command; see nnrun --help", arguments.file);
  }
  throw InputError("{}: a table needs --targets, and a job file's name ends in .toml",
                   arguments.file);
}

std::vector<Source> sources_of(const Arguments& arguments, const Model& model) {
  std::vector<std::string> paths = arguments.data;
  std::ranges::replace(paths, std::string("-"), std::string("/dev/stdin"));
  std::vector<Source> sources = query_sources(paths, arguments.columns);
  if (!arguments.joins) return sources;
  return {joined_for(model.ensembles.front().schema, std::move(sources))};
}

/// Waits only for the first byte.
size_t read_standard_input(char* out, size_t size) {
  ssize_t count = 0;
  while ((count = read(STDIN_FILENO, out, size)) < 0) {
    if (errno != EINTR)
      throw InputError("standard input: {}", std::generic_category().message(errno));
  }
  return static_cast<size_t>(count);
}

void run_predict(const Arguments& arguments, Console& console) {
  const Job settings = serving_settings(arguments.overrides, false);
  const Model model = load_model(arguments.file);
  const bool has_classes = model.ensembles.front().schema.task == Task::classification;
  if (arguments.probabilities) require_classes(model);
  const bool is_live = std::ranges::count(arguments.data, "-") > 0;
  if (is_live && arguments.data.size() > 1)
    throw InputError("-: standard input can't stand beside files");
  if (is_live && (arguments.daily || arguments.joins))
    throw InputError("{} takes files, not a stream", arguments.daily ? "--daily" : "--join");
  std::optional<DailyPredictions> days;
  if (arguments.daily) days.emplace(model);
  const PredictOptions options{.one_step = arguments.one_step,
                               .downcasts = asks_to_downcast(arguments, model),
                               .interval = arguments.interval,
                               .jacobian = arguments.jacobian,
                               .dates = arguments.daily,
                               .keep = arguments.keep};
  const Device device = open_device_for(model, settings.backend, options.downcasts, console);
  // A class has no derivative, but its probability does.
  const bool probabilities = arguments.probabilities || (has_classes && arguments.jacobian);
  bool is_first = true;
  const auto write = [&](const Prediction& piece) {
    for (const std::string& cost : piece.costs) console.note(cost + "\n");
    if (days) return days->add(piece);
    write_predictions(piece, probabilities, std::exchange(is_first, false), print);
  };
  if (!is_live) {
    predict_sources(model, sources_of(arguments, model), settings.data.table, options, device,
                    console, write);
    if (days) print(days->csv());
    return;
  }
  Stream stream(model, options, device, console);
  serve(stream, "standard input", read_standard_input, arguments.columns, settings.data.table,
        console, write);
}

void run_forecast(const Arguments& arguments, Console& console) {
  const Job settings = serving_settings(arguments.overrides, false);
  const Model model = load_model(arguments.file);
  const PredictOptions options{.downcasts = asks_to_downcast(arguments, model),
                               .interval = arguments.interval};
  const Device device = open_device_for(model, settings.backend, options.downcasts, console);
  const Prediction rows =
      forecast(model, sources_of(arguments, model), settings.data.table, options, device, console);
  for (const std::string& cost : rows.costs) console.note(cost + "\n");
  write_predictions(rows, false, true, print);
}

void run_evaluate(const Arguments& arguments, Console& console) {
  Job settings = serving_settings(arguments.overrides, true);
  const Model model = load_model(arguments.file);
  const std::filesystem::path report = arguments.out;
  if (!report.empty() && report.extension() != ".html" && report.extension() != ".htm")
    throw InputError("--report {}: the page's name must end in .html", arguments.out);
  take_scoring_of_run(arguments.file, settings.data);
  const std::vector<Source> sources = sources_of(arguments, model);
  const bool downcasts = asks_to_downcast(arguments, model);
  const Device device = open_device_for(model, settings.backend, downcasts, console);
  const Assessment assessment = evaluate(model, sources, settings.data, downcasts, device, console);
  print(arguments.json ? metrics_json(assessment.metrics) : assessment_text(assessment));
  if (report.empty()) return;
  std::vector<Fact> facts{{"model", arguments.file}};
  for (const Source& source : sources) facts.push_back({"data", source.first_file().string()});
  replace_file(report, page::of_assessed(model, assessment, facts));
}

void run_training(const Arguments& arguments, const Frontend& frontend, Launch& launch) {
  std::optional<FinishedRun> run;
  try {
    run = arguments.command == Command::resume
              ? resume(arguments.file, arguments.overrides, frontend)
              : train(job_of(arguments), Destination{arguments.out, arguments.overwrite}, frontend);
  } catch (const Error& error) {
    if (error.exit_code() == ExitCode::stopped) launch.share_stop_signal();
    throw;
  }
  launch.share_stop_signal();
  if (run) print(arguments.json ? summary_json(run->summary) : summary_text(run->summary));
}

ExitCode run_bench(const Arguments& arguments, Console& console) {
  const bench::Report report =
      arguments.file.empty()
          ? bench::bench_workloads(arguments.workloads, arguments.overrides, console)
          : bench::bench_job(arguments.file, job_of(arguments), console);
  const ExitCode code = print_report(report, arguments);
  return code == ExitCode::done && report.has_failures() ? ExitCode::failed : code;
}

}  // namespace

ExitCode run_command(const Arguments& arguments, Launch& launch) {
  const bool trains = arguments.command == Command::train || arguments.command == Command::resume;
  launch.start(trains);
  if (!trains && !launch.is_first()) return ExitCode::done;
  Console console(arguments.quiet || !launch.is_first());
  const Frontend frontend{console, stop_request(), launch, checking::survey_plugins};
  const auto notice = console.expect_crash(
      "nnrun: crashed. If a backend or its driver is at fault, `nnrun backends` or `nnconform "
      "NAME` should show it\n");
  switch (arguments.command) {
    case Command::print: print(arguments.text); break;
    case Command::backends: {
      const std::vector<SurveyedPlugin> plugins = checking::survey_plugins();
      print(arguments.json ? checking::report_json(plugins) : checking::report_text(plugins));
      break;
    }
    case Command::bench: return run_bench(arguments, console);
    case Command::predict: run_predict(arguments, console); break;
    case Command::forecast: run_forecast(arguments, console); break;
    case Command::evaluate: run_evaluate(arguments, console); break;
    case Command::runs:
      print((arguments.json ? run_list_json : run_list_text)(list_runs(arguments.data, console)));
      break;
    case Command::export_model:
      print((arguments.json ? facts_json : facts_text)(run_export(arguments, console)));
      break;
    case Command::import_network:
      print((arguments.json ? facts_json
                            : facts_text)(import_to_file(arguments.file, arguments.out)));
      break;
    case Command::check:
      print((arguments.json ? facts_json : facts_text)(check(job_of(arguments), frontend)));
      break;
    case Command::train:
    case Command::resume: run_training(arguments, frontend, launch); break;
    case Command::compare:
      return print_report(checking::compare(job_of(arguments), arguments.backends, console),
                          arguments);
    case Command::verify:
      return print_report(checking::verify(arguments.file, arguments.overrides, frontend),
                          arguments);
  }
  return ExitCode::done;
}

}  // namespace nnrun
