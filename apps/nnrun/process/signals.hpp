#pragma once

#include <csignal>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>

namespace nnrun {

/// From now on SIGINT, SIGTERM, SIGUSR1, SIGXCPU and, unless it is ignored, SIGHUP only leave a
/// request to stop. A later SIGINT or SIGTERM ends the process at once. SIGPIPE is ignored.
void catch_stop_signals();

/// Under a launcher such as mpirun, SIGTERM is to be taken in silence.
void note_launcher();

std::stop_token stop_request();

/// The signal that asked for a stop, or 0.
int stop_signal();

/// While it lives, a crash prints this line and ends the process as a failed backend does.
/// Of several, the latest speaks.
class CrashNotice {
 public:
  explicit CrashNotice(std::string line);
  CrashNotice(const CrashNotice&) = delete;
  CrashNotice& operator=(const CrashNotice&) = delete;
  ~CrashNotice();

 private:
  std::string line_;
  std::string_view outer_line_;
  std::map<int, struct sigaction> earlier_;
};

}  // namespace nnrun
