#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/job.hpp"

namespace nnrun {

enum class Command {
  print,
  train,
  check,
  resume,
  predict,
  forecast,
  evaluate,
  runs,
  export_model,
  import_network,
  compare,
  verify,
  bench,
  backends
};

struct Arguments {
  Command command = Command::train;
  std::string text;               ///< To print: the help or the version
  std::string file;               ///< A job, a table, a run folder or a model
  std::vector<std::string> data;  ///< To predict from, or the folders of runs
  std::vector<std::string> keep;
  std::vector<Override> overrides;
  std::vector<std::string> backends;   ///< To compare
  std::vector<std::string> workloads;  ///< To time
  std::string out;
  std::string precision;  ///< Empty for the model's own
  std::optional<double> interval;
  Renames columns;
  bool overwrite = false;
  bool one_step = false;
  bool probabilities = false;
  bool jacobian = false;
  bool daily = false;
  bool joins = false;
  bool in_double = false;
  bool json = false;
  bool quiet = false;
};

/// Throws InputError for bad usage.
Arguments parse_arguments(std::vector<std::string> words);

}  // namespace nnrun
