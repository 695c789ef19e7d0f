#include "conformance/worker.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <csignal>
#include <cstdio>
#include <cstring>

#include "base/error.hpp"

namespace nnrun::conformance {
namespace {

/// One direction of a socket. Both ends are the same program, so values go as their bytes.
class Wire {
 public:
  Wire(int socket, bool sending) : socket_(socket), sending_(sending) {}

  /// These send or receive, and return false once the other end is gone.
  template <typename T>
  bool value(T& item) const {
    return bytes(reinterpret_cast<char*>(&item), sizeof(item));
  }
  template <typename List>
  bool list(List& items) const {
    size_t count = items.size();
    if (!value(count)) return false;
    items.resize(count);
    return bytes(reinterpret_cast<char*>(items.data()), count * sizeof(*items.data()));
  }
  bool finding(Finding& it) const {
    Result& result = it.result;
    return value(it.kind) && value(it.index) && value(result.verdict) && list(result.cause) &&
           list(result.detail) && value(result.needs_pack) && value(result.is_of_device) &&
           value(result.seconds) && list(result.accuracy);
  }

 private:
  bool bytes(char* data, size_t size) const {
    while (size > 0) {
      const ssize_t moved =
          sending_ ? send(socket_, data, size, MSG_NOSIGNAL) : recv(socket_, data, size, 0);
      if (moved < 0 && errno == EINTR) continue;
      if (moved <= 0) return false;
      data += moved;
      size -= moved;
    }
    return true;
  }

  int socket_;
  bool sending_;
};

[[noreturn]] void serve(int socket, const Subject& subject, std::span<const Case> cases) noexcept {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A hung child must not outlive an interrupted parent.
#endif
  dup2(STDERR_FILENO, STDOUT_FILENO);  // What a plugin prints must not land in the report.
  Examiner examiner(subject, cases,
                    [&](Finding finding) { return Wire(socket, true).finding(finding); });
  for (std::vector<size_t> task; Wire(socket, false).list(task);) examiner.examine(task);
  _exit(0);
}

}  // namespace

Worker::Worker(const Subject& subject, std::span<const Case> cases) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw SystemError("can't connect to a worker: {}", std::strerror(errno));
  }
  std::fflush(nullptr);
  child_ = fork();
  if (child_ < 0) throw SystemError("can't start a worker: {}", std::strerror(errno));
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) serve(ends[1], subject, cases);
  socket_ = ends[0];
}

Worker::~Worker() {
  close(socket_);
  if (child_ == 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

void Worker::assign(const std::vector<size_t>& task) const {
  std::vector<size_t> message = task;
  Wire(socket_, true).list(message);  // If it has died, `receive` says so.
}

std::optional<Finding> Worker::receive() const {
  Finding finding;
  if (!Wire(socket_, false).finding(finding)) return std::nullopt;
  return finding;
}

std::string Worker::cause_of_death() {
  int status = 0;
  waitpid(std::exchange(child_, 0), &status, 0);
  if (!WIFSIGNALED(status)) {
    return fmt::format("a crash: the process exited with status {}", WEXITSTATUS(status));
  }
  return fmt::format("a crash: signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

}  // namespace nnrun::conformance
