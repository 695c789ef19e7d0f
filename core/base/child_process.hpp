#pragma once

#include <sys/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace nnrun {

/// One end of a connection between two processes, which carries whole messages.
struct Channel {
  int socket = -1;

  /// Both fail once the other end is gone.
  bool send(std::string_view message) const;
  std::optional<std::string> receive() const;
};

/// A copy of this process, for work that may crash or hang. What it prints goes to stderr.
class ChildProcess {
 public:
  /// The child exits when `work` returns or throws. Other threads must be idle, since it forks.
  explicit ChildProcess(const std::function<void(const Channel&)>& work);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  /// Kills the child.
  ~ChildProcess();

  const Channel& channel() const { return channel_; }

  struct Exit {
    int signal = 0;  ///< 0 if it exited by itself, with `status`
    int status = 0;
  };
  Exit wait();

 private:
  pid_t id_ = 0;
  Channel channel_;
};

/// Runs `work` in a child and returns the bytes that it returns, or nothing if it crashed or used
/// up `cpu_seconds`. An Error that it throws is thrown here. Nothing that `work` leaves behind
/// needs freeing.
std::optional<std::string> run_in_child(const std::function<std::string_view()>& work,
                                        std::size_t cpu_seconds);

}  // namespace nnrun
