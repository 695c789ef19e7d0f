#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.hpp"
#include "bench/bench.hpp"
#include "config/keys.hpp"
#include "help.hpp"
#include "runtime/discovery.hpp"
#include "usage/parser_usage.hpp"

namespace nnrun {
namespace {

constexpr const char* overview =
    "Trains neural networks. One job file gives one model, byte for byte, on every backend.";

std::vector<std::string> values_of(const Usage::Option& option) {
  std::vector<std::string> values;
  if (option.name == "--backend") values.emplace_back("auto");
  if (option.name == "--backend" || option.name == "--backends") {
    for (const PluginFile& plugin : find_plugins()) values.push_back(plugin.name);
  } else if (option.name == "--workload") {
    values = bench::workload_names();
  } else if (option.name == "--set") {
    Job job;
    for (const JobKey& key : keys_of(job)) values.push_back(key.name + "=");
  }
  return values;
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "nnrun " NNRUN_VERSION);
    app_.formatter(std::make_shared<PlainFormatter>());
    app_.require_subcommand(1);

    CLI::App& train =
        add_command(Command::train, "train", "Train a job file, or a table", help::train);
    add_job_options(train);
    train.add_option("--out", parsed_.out, "The run folder; by default a new one under runs/")
        ->type_name("DIR")
        ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; });
    train.add_flag("--overwrite", parsed_.overwrite, "Replace the run that the folder holds");

    add_job_options(
        add_command(Command::check, "check", "Show what training would do", help::check));

    CLI::App& resume =
        add_command(Command::resume, "resume", "Go on from a run's checkpoint", help::resume);
    resume.add_option("RUN", parsed_.file, "The run folder")->required();
    add_settings(resume);
    add_json(resume);

    add_predict_options(add_command(Command::predict, "predict",
                                    "Print a model's predictions as CSV", help::predict));
    add_forecast_options(add_command(Command::forecast, "forecast",
                                     "Print the steps that follow each series as CSV",
                                     help::forecast));
    add_evaluate_options(add_command(Command::evaluate, "evaluate",
                                     "Score a model on rows with known targets", help::evaluate));
    CLI::App& runs = add_command(Command::runs, "runs", "Compare finished runs", help::runs);
    runs.add_option("FOLDER", parsed_.data, "Runs, or folders of runs; by default runs/");
    add_json(runs);
    add_export_options(add_command(Command::export_model, "export",
                                   "Write a model as C, MATLAB code or ONNX", help::export_model));
    add_import_options(add_command(Command::import_network, "import",
                                   "Convert a MATLAB network to a model", help::import_network));
    add_compare_options(add_command(Command::compare, "compare",
                                    "Train on several devices, and find where they differ",
                                    help::compare));

    CLI::App& verify =
        add_command(Command::verify, "verify",
                    "Train a finished run again, and hold it against its digests", help::verify);
    verify.add_option("RUN", parsed_.file, "The run folder")->required();
    add_settings(verify);
    add_json(verify);

    add_bench_options(add_command(Command::bench, "bench",
                                  "Time each device on a job, or on the standard workloads",
                                  help::bench));
    add_json(add_command(Command::backends, "backends", "List the backends and their devices",
                         help::backends));
    app_.footer(help::overview);
  }

  Arguments parse(std::vector<std::string> words) {
    if (words.empty()) throw InputError("a job file or a command is needed\n\n{}", app_.help());
    if (auto text = describe_usage(app_, words, values_of)) {
      return {.command = Command::print, .text = std::move(*text)};
    }
    put_command_first(words);
    std::ranges::reverse(words);
    try {
      app_.parse(words);
    } catch (const CLI::CallForHelp&) {
      return {.command = Command::print, .text = app_.help()};
    } catch (const CLI::CallForVersion& version) {
      return {.command = Command::print, .text = fmt::format("{}\n", version.what())};
    } catch (const CLI::ParseError& error) {
      throw InputError("{}; see nnrun --help", error.what());
    }
    parsed_.overrides.insert(parsed_.overrides.end(), shorthands_.begin(), shorthands_.end());
    return parsed_;
  }

 private:
  /// Options may stand before the command, and "train" may be left out.
  void put_command_first(std::vector<std::string>& words) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (std::ranges::find(commands_, *word) != commands_.end()) {
        std::rotate(words.begin(), word, word + 1);
        return;
      }
      if (!word->starts_with('-')) break;
      const CLI::Option* option = app_.get_subcommand("train")->get_option_no_throw(*word);
      const bool takes_next = option != nullptr && option->get_items_expected_max() > 0;
      if (takes_next && word + 1 != words.end()) ++word;
    }
    if (app_.get_option_no_throw(words.front()) == nullptr || !words.front().starts_with('-')) {
      words.insert(words.begin(), "train");
    }
  }

  CLI::App& add_command(Command command, const std::string& name, const std::string& purpose,
                        const char* examples) {
    commands_.push_back(name);
    return *app_.add_subcommand(name, purpose)->footer(examples)->callback([=, this] {
      parsed_.command = command;
    });
  }

  /// An option that stands for a key of the job.
  void add_shorthand(CLI::App& command, const std::string& option, const std::string& key,
                     const std::string& value_name, const std::string& purpose) {
    const auto keep = [=, this](const std::string& value) {
      shorthands_.push_back({key, value, option});
    };
    command.add_option_function<std::string>(option, keep, purpose)->type_name(value_name);
  }

  void add_repeatable(CLI::App& command, const std::string& option, const std::string& value_name,
                      const std::string& purpose, std::function<void(const std::string&)> keep) {
    command.add_option(option, purpose)
        ->type_name(value_name)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each(std::move(keep));
  }

  void add_settings(CLI::App& command) {
    add_shorthand(command, "--backend", "backend.name", "NAME", "One that `nnrun backends` lists");
    add_shorthand(command, "--devices", "backend.devices", "N,...",
                  "The backend's devices, from 0");
    add_shorthand(command, "--threads", "backend.threads", "N",
                  "The most CPU threads that train; 0 for all");
    add_repeatable(
        command, "--set", "KEY=VALUE", "A key of the job file; repeatable",
        [this](const std::string& text) { parsed_.overrides.push_back(parse_override(text)); });
    command.add_flag("--quiet", parsed_.quiet, "Show only results, warnings and errors");
  }

  void add_json(CLI::App& command) {
    command.add_flag("--json", parsed_.json, "Print the result as one JSON object");
  }

  void add_job_options(CLI::App& command) {
    command.add_option("JOB", parsed_.file, "A job file (.toml), or a table")->required();
    add_shorthand(command, "--targets", "data.targets", "A,B", "The columns to predict");
    add_shorthand(command, "--inputs", "data.inputs", "A,B", "The columns to predict them from");
    add_shorthand(command, "--task", "data.task", "NAME",
                  "What to learn, such as simulation or forecast");
    add_shorthand(command, "--horizon", "data.horizon", "N",
                  "The steps that a forecast looks ahead");
    add_settings(command);
    add_json(command);
  }

  void add_compare_options(CLI::App& command) {
    add_job_options(command);
    command.remove_option(command.get_option("--backend"));
    command.remove_option(command.get_option("--devices"));
    command
        .add_option("--backends", parsed_.backends, "NAME or NAME:DEVICE; by default all that work")
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false);
  }

  void add_bench_options(CLI::App& command) {
    add_job_options(command);
    command.add_option("--workload", parsed_.workloads, "Such as small or matvec; by default all")
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->excludes(command.get_option("JOB")->required(false));
  }

  void add_model_and_data(CLI::App& command, const std::string& data) {
    command.add_option("MODEL", parsed_.file, "A model file, or its run folder")->required();
    command.add_option("DATA", parsed_.data, data)->required();
    command.add_flag("--join", parsed_.joins,
                     "Put DATA side by side by time: a file for each channel");
    add_repeatable(command, "--column", "MODEL=DATA", "A column's other name in DATA; repeatable",
                   [this](const std::string& text) { add_rename(text); });
  }

  void add_evaluate_options(CLI::App& command) {
    add_model_and_data(command, "Tables or arrays, with the targets");
    command.add_option("--report", parsed_.out, "Write the scores and plots as a page")
        ->type_name("FILE");
    add_precision(command);
    add_settings(command);
    add_json(command);
  }

  void add_predict_options(CLI::App& command) {
    add_model_and_data(command, "Tables or arrays, or - for a live stream");
    command.add_flag("--one-step", parsed_.one_step,
                     "Feed back the measured outputs, not the predicted");
    command.add_flag("--probabilities", parsed_.probabilities, "Add each class's probability");
    command.add_flag("--jacobian", parsed_.jacobian, "Add the derivatives by each input");
    command.add_option("--keep", parsed_.keep, "Columns of DATA to copy in front")
        ->type_name("A,B")
        ->delimiter(',')
        ->allow_extra_args(false);
    add_interval(command, "Add each target's interval, such as 0.9, and mark unfamiliar rows");
    command.add_flag("--daily", parsed_.daily, "Print each day's totals in place of the rows")
        ->excludes("--jacobian", "--interval");
    add_precision(command);
    add_settings(command);
  }

  void add_forecast_options(CLI::App& command) {
    add_model_and_data(command, "Tables with the latest rows, or - for standard input");
    add_interval(command, "Add each target's interval, such as 0.9, and mark unfamiliar series");
    add_precision(command);
    add_settings(command);
  }

  void add_export_options(CLI::App& command) {
    command.add_option("MODEL", parsed_.file, "A model file, or its run folder")->required();
    command.add_option("FILE", parsed_.out, "NAME.c, with NAME.h beside it, NAME.m or NAME.onnx")
        ->required();
    add_precision(command);
    add_interval(command, "Add each target's interval to the outputs, such as 0.9");
    command.add_flag("--double", parsed_.in_double, "Take and give f64, even for an f32 model");
    add_json(command);
  }

  void add_import_options(CLI::App& command) {
    command.add_option("FILE", parsed_.file, "A .mat file; FILE:NAME picks one of its networks")
        ->required();
    command.add_option("MODEL", parsed_.out, "The model file to write, NAME.safetensors")
        ->required();
    add_json(command);
  }

  void add_interval(CLI::App& command, const std::string& purpose) {
    command.add_option("--interval", parsed_.interval, purpose)->type_name("LEVEL");
  }

  void add_precision(CLI::App& command) {
    command
        .add_option("--precision", parsed_.precision,
                    "f32 downcasts an f64 model, and reports the cost")
        ->check(CLI::IsMember({"f32", "f64"}));
  }

  void add_rename(const std::string& text) {
    const size_t equals = text.find('=');
    if (equals == 0 || equals == text.npos || equals + 1 == text.size()) {
      throw InputError("--column {}: expected the model's name, =, and the file's name", text);
    }
    if (!parsed_.columns.emplace(text.substr(0, equals), text.substr(equals + 1)).second) {
      throw InputError("--column {}: that column already has another name", text);
    }
  }

  CLI::App app_{overview, "nnrun"};
  std::vector<std::string> commands_;
  std::vector<Override> shorthands_;
  Arguments parsed_;
};

}  // namespace

Arguments parse_arguments(std::vector<std::string> words) {
  return Parser().parse(std::move(words));
}

}  // namespace nnrun
