#include "base/child_process.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace nnrun {
namespace {

struct Reply {
  std::size_t code, size;
};

bool transfer_all(const auto& transfer, int descriptor, auto* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(descriptor, bytes + done, size - done);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

[[noreturn]] void reply(int descriptor, ExitCode code, std::string_view bytes) {
  const Reply head{static_cast<std::size_t>(code), bytes.size()};
  transfer_all(write, descriptor, reinterpret_cast<const char*>(&head), sizeof head);
  transfer_all(write, descriptor, bytes.begin(), bytes.size());
  _exit(0);
}

[[noreturn]] void serve(int descriptor, const std::function<std::string_view()>& work,
                        std::size_t cpu_seconds) {
  const rlimit no_core{0, 0}, cpu{cpu_seconds, cpu_seconds};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_CPU, &cpu);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  try {
    reply(descriptor, ExitCode::done, work());
  } catch (const Error& error) {
    reply(descriptor, error.exit_code(), error.what());
  } catch (...) {
    _exit(1);
  }
}

/// Closing the pipe first ends a child that is still writing.
struct Child {
  pid_t id;
  int pipe;

  ~Child() {
    close(pipe);
    while (id > 0 && waitpid(id, nullptr, 0) < 0 && errno == EINTR) continue;
  }
};

[[noreturn]] void refuse_to_start(int cause) {
  throw SystemError("a process could not be started: {}", std::generic_category().message(cause));
}

}  // namespace

std::optional<std::string> run_in_child(const std::function<std::string_view()>& work,
                                        std::size_t cpu_seconds) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) refuse_to_start(errno);
  const Child child{fork(), ends[0]};
  const int cause = errno;
  if (child.id == 0) {
    close(ends[0]);
    serve(ends[1], work, cpu_seconds);
  }
  close(ends[1]);
  if (child.id < 0) refuse_to_start(cause);

  Reply head{};
  if (!transfer_all(read, child.pipe, reinterpret_cast<char*>(&head), sizeof head)) return {};
  std::string bytes(head.size, '\0');
  if (!transfer_all(read, child.pipe, bytes.data(), bytes.size())) return {};
  if (head.code != 0) throw Error(static_cast<ExitCode>(head.code), bytes);
  return bytes;
}

}  // namespace nnrun
