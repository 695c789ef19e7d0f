#include "base/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "base/error.hpp"

// Boost 1.74 has only version 1 of Boost.Process, which 1.86 moved.
#if __has_include(<boost/process/v1.hpp>)
#include <boost/process/v1.hpp>
namespace bp = boost::process::v1;
#else
#include <boost/process.hpp>
namespace bp = boost::process;
#endif

namespace nnrun {

/// Boost's own would stay open in every program that this process starts.
static bp::pipe private_pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  // Where a standard stream was closed, an end has its number, and the child gets it without dup2.
  for (const int end : ends) fcntl(end, F_SETFD, end > STDOUT_FILENO ? FD_CLOEXEC : 0);
  return bp::pipe(ends[0], ends[1]);
}

struct ChildProcess::Running {
  bp::opstream requests{
      private_pipe()};  ///< Both ends stay open, so a dead child causes no SIGPIPE.
  bp::ipstream replies{private_pipe()};
  bp::child child;
};

ChildProcess::ChildProcess(const std::filesystem::path& program,
                           const std::vector<std::string>& arguments, bool takes_requests) try
    : running_(std::make_unique<Running>()) {
  const int input = takes_requests ? running_->requests.pipe().native_source() : STDIN_FILENO;
  // Boost takes the address of each one's front(), which an empty string lacks.
  std::vector<std::string> terminated = arguments;
  for (std::string& argument : terminated) argument.push_back('\0');
  // vfork copies no memory, and runs no fork handler of the process that has loaded us.
  running_->child = bp::child(bp::exe = program.string(), bp::args = terminated,
                              bp::posix::fd.bind(STDIN_FILENO, input),
                              bp::std_out > running_->replies, bp::posix::use_vfork);
} catch (const std::system_error& error) {
  throw SystemError("{} could not be started: {}", program.string(), error.code().message());
}

ChildProcess::~ChildProcess() {
  // Boost 1.74's terminate() would leave a zombie.
  if (std::error_code gone; running_->child.running(gone)) kill(running_->child.id(), SIGKILL);
  wait();
}

std::ostream& ChildProcess::requests() { return running_->requests; }
std::istream& ChildProcess::replies() { return running_->replies; }

bool ChildProcess::is_heard_within(int milliseconds) {
  pollfd pipe{running_->replies.pipe().native_source(), POLLIN};
  return replies().rdbuf()->in_avail() > 0 || poll(&pipe, 1, milliseconds) > 0;
}

ChildProcess::Exit ChildProcess::wait() {
  std::error_code gone;
  running_->child.wait(gone);
  const int status = running_->child.native_exit_code();
  return WIFSIGNALED(status) ? Exit{WTERMSIG(status)} : Exit{0, WEXITSTATUS(status)};
}

std::ostream& connect_to_parent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A hung child must not outlive an interrupted parent.
  static bp::opstream parent(bp::pipe(-1, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3)));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return parent;
}

void die_after(unsigned seconds) { alarm(seconds); }

void limit_cpu_time(unsigned seconds) {
  const rlimit no_core{0, 0}, cpu{seconds, seconds};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_CPU, &cpu);
}

}  // namespace nnrun
