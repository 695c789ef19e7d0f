#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace nnrun {

struct ConformOptions {
  std::string plugin;
  std::vector<uint32_t> devices{0};
  uint32_t threads = 0;
  std::string level = "default";
  uint64_t seed = 1;
  std::vector<std::string> filters;
  std::vector<std::string> exclusions;
  std::string one_case;
  std::vector<std::string> evaluation;  ///< A function and its argument.
  bool list = false;
  bool digests = false;
  size_t jobs = 1;
  bool in_process = false;
  double timeout = 120;
  size_t max_failures = 10;
  bool json = false;
  std::string junit;
  bool quiet = false;
  std::optional<uint32_t> worker_device;  ///< Set in the processes that nnconform starts
  std::vector<std::string> words;         ///< As they were given
};

/// Nothing if it has printed the help or the version. Throws InputError.
std::optional<ConformOptions> parse_options(int argc, char** argv);

}  // namespace nnrun
