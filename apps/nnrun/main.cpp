#include <csignal>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "base/error.hpp"
#include "commands.hpp"
#include "train/parallel/processes.hpp"
#include "train/parallel/rank_watchdog.hpp"

namespace {

int fail(nnrun::ExitCode code, const char* message, const char* kind = "") {
  if (nnrun::processes().count() > 1) nnrun::processes().fail(code, std::string(kind) + message);
  std::fprintf(stderr, "nnrun: %s%s\n", kind, message);
  return static_cast<int>(code);
}

/// Bad usage is an error that all processes have, and that the first reports.
nnrun::Arguments parse_with_others(const std::vector<std::string>& words) {
  try {
    return nnrun::parse_arguments(words);
  } catch (const nnrun::Error&) {
    nnrun::processes().start(false);
    throw;
  }
}

nnrun::ExitCode run_with_others(const nnrun::Arguments& arguments) {
  using nnrun::Command;
  const bool trains = arguments.command == Command::train || arguments.command == Command::resume;
  nnrun::processes().start(trains);
  const nnrun::WatchedThread watched;
  std::optional<nnrun::RankWatchdog> watchdog;
  if (trains && nnrun::processes().count() > 1) watchdog.emplace();
  const nnrun::ExitCode code = nnrun::run_command(arguments);
  nnrun::processes().wait_for_others();
  return code;
}

}  // namespace

int main(int argc, char** argv) {
  using nnrun::ExitCode;
  // A limit on the size of files is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const ExitCode code = run_with_others(parse_with_others({argv + 1, argv + argc}));
    nnrun::processes().finish();
    return static_cast<int>(code);
  } catch (const nnrun::Error& error) {
    return fail(error.exit_code(), error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return fail(ExitCode::failed, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitCode::failed, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitCode::failed, error.what(), "internal error: ");
  }
}
