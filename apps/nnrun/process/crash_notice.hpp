#pragma once

#include <csignal>
#include <map>
#include <string>
#include <string_view>

namespace nnrun {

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
