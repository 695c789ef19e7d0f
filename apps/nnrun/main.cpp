#include <csignal>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "commands.hpp"
#include "training/parallel/processes.hpp"

namespace {

int fail(nnrun::ExitCode code, const char* message, const char* kind = "") {
  if (nnrun::processes().count() > 1) nnrun::processes().fail(code, std::string(kind) + message);
  std::fprintf(stderr, "nnrun: %s%s\n", kind, message);
  return static_cast<int>(code);
}

}  // namespace

int main(int argc, char** argv) {
  using nnrun::ExitCode;
  // A limit on the size of files is then an error like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    nnrun::processes().start();
    const ExitCode code = nnrun::run_command(nnrun::parse_arguments({argv + 1, argv + argc}));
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
