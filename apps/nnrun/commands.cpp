#include "commands.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

#include "backends.hpp"
#include "base/error.hpp"
#include "data/query.hpp"
#include "report/predictions.hpp"
#include "training/device_choice.hpp"
#include "training/predict.hpp"
#include "training/run.hpp"

namespace nnrun {
namespace {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw SystemError("can't write the output: {}", std::generic_category().message(errno));
  }
}

void print_summary(const Summary& summary, const Arguments& arguments) {
  print(arguments.json ? summary_json(summary) : summary_text(summary));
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
      std::ranges::count(arguments.overrides, "data.targets", &Override::key);
  if (file.extension() == ".toml") return load_job(file, arguments.overrides);
  if (names_targets) return job_for_table(arguments.file, arguments.overrides);
  if (std::error_code absent; !exists(file, absent)) {
    throw InputError("{}: no such file or command; see nnrun --help", arguments.file);
  }
  throw InputError("{}: a table needs --targets, and a job file's name ends in .toml",
                   arguments.file);
}

/// Of a job's keys, a prediction has a use only for the backend and for how the table is written.
Job prediction_settings(const Arguments& arguments) {
  constexpr std::string_view table_keys[] = {"data.delimiter", "data.decimal",   "data.header",
                                             "data.encoding",  "data.skip_rows", "data.date_order"};
  Job job = job_for_table(arguments.query, arguments.overrides);
  for (const Override& option : arguments.overrides) {
    if (!option.key.starts_with("backend.") && std::ranges::count(table_keys, option.key) == 0) {
      throw InputError("--set {}: predict has no use for this key", option.key);
    }
  }
  settle_backend(job.backend);
  return job;
}

void run_predict(const Arguments& arguments, Console& console) {
  const Job settings = prediction_settings(arguments);
  const Model model = load_model(arguments.file);
  if (arguments.probabilities && model.schema.task != Task::classification) {
    throw InputError("--probabilities: the model predicts numbers, not classes");
  }
  const Precision precision = model.type == Type::f32 ? Precision::f32 : Precision::f64;
  const Query query =
      load_query(model.schema, precision, arguments.query, arguments.columns, settings.data.table);
  for (const std::string& note : query.remarks.notes) console.note(note + "\n");
  for (const std::string& warning : query.remarks.warnings) console.warn(warning);
  const std::vector<double> outputs = predict(model, query.inputs, open_device(settings.backend));
  write_predictions(model.schema, query, outputs, arguments.probabilities, print);
}

}  // namespace

void run_command(const Arguments& arguments) {
  Console console(arguments.quiet);
  switch (arguments.command) {
    case Command::print: return print(arguments.text);
    case Command::backends: return print(backends_text());
    case Command::predict: return run_predict(arguments, console);
    case Command::check:
      return print((arguments.json ? facts_json : facts_text)(check(job_of(arguments), console)));
    case Command::train:
      return print_summary(train(job_of(arguments), {arguments.out, arguments.overwrite}, console),
                           arguments);
    case Command::resume:
      return print_summary(resume(arguments.file, arguments.overrides, console), arguments);
  }
}

}  // namespace nnrun
