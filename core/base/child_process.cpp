#include "base/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "base/serialization.hpp"

namespace nnrun {
namespace {

bool transfer_all(const auto& transfer, int socket, auto* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = transfer(socket, bytes + done, size - done, MSG_NOSIGNAL);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

[[noreturn]] void live(const std::function<void(const Channel&)>& work, Channel channel) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A hung child must not outlive an interrupted parent.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    work(channel);
    _exit(0);
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

bool Channel::send(std::string_view message) const {
  const std::size_t size = message.size();
  return transfer_all(::send, socket, reinterpret_cast<const char*>(&size), sizeof size) &&
         transfer_all(::send, socket, message.begin(), size);
}

std::optional<std::string> Channel::receive() const {
  std::size_t size = 0;
  if (!transfer_all(recv, socket, reinterpret_cast<char*>(&size), sizeof size)) return {};
  std::string message(size, '\0');
  if (!transfer_all(recv, socket, message.data(), size)) return {};
  return message;
}

ChildProcess::ChildProcess(const std::function<void(const Channel&)>& work) {
  std::array ends{-1, -1};
  std::fflush(nullptr);
  id_ = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
  const int cause = errno;
  close(ends[id_ == 0 ? 0 : 1]);
  if (id_ == 0) live(work, {ends[1]});
  channel_ = {ends[0]};
  if (id_ > 0) return;
  close(ends[0]);
  throw SystemError("a process could not be started: {}", std::strerror(cause));
}

ChildProcess::~ChildProcess() {
  close(channel_.socket);
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  wait();
}

ChildProcess::Exit ChildProcess::wait() {
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
  id_ = 0;
  return WIFSIGNALED(status) ? Exit{WTERMSIG(status)} : Exit{0, WEXITSTATUS(status)};
}

std::optional<std::string> run_in_child(const std::function<std::string_view()>& work,
                                        std::size_t cpu_seconds) {
  const ChildProcess child([&](const Channel& parent) {
    const rlimit no_core{0, 0}, cpu{cpu_seconds, cpu_seconds};
    setrlimit(RLIMIT_CORE, &no_core);
    setrlimit(RLIMIT_CPU, &cpu);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      dup2(open("/dev/null", O_WRONLY), stream);
    const auto reply = [&](ExitCode code, std::string_view bytes) {
      if (parent.send(serialized(code))) parent.send(bytes);
    };
    try {
      reply(ExitCode::done, work());
    } catch (const Error& error) {
      reply(error.exit_code(), error.what());
    }
  });
  const std::optional<std::string> head = child.channel().receive();
  std::optional<std::string> bytes = child.channel().receive();
  if (!head || !bytes) return {};
  if (const auto code = deserialized<ExitCode>(*head); code != ExitCode::done)
    throw Error(code, *bytes);
  return bytes;
}

}  // namespace nnrun
