#include <csignal>

#include "commands.hpp"

namespace {

/// Bad usage is an error that all processes have, and that the first reports.
nnrun::Arguments parse_with_others(const std::vector<std::string>& words, nnrun::Launch& launch) {
  try {
    return nnrun::parse_arguments(words);
  } catch (const nnrun::Error&) {
    launch.start(false);
    throw;
  }
}

}  // namespace

int main(int argc, char** argv) {
  // A limit on the size of files is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  nnrun::Launch launch;
  try {
    const nnrun::ExitCode code =
        nnrun::run_command(parse_with_others({argv + 1, argv + argc}, launch), launch);
    launch.finish();
    return static_cast<int>(code);
  } catch (const std::exception&) {
    return launch.fail(std::current_exception());
  }
}
