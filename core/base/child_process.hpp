#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace nnrun {

/// Another program, for work that may crash or hang. It is killed when this ends.
class ChildProcess {
 public:
  /// With `takes_requests`, its stdin is `requests()`, not ours. Throws SystemError.
  ChildProcess(const std::filesystem::path& program, const std::vector<std::string>& arguments,
               bool takes_requests = false);
  ~ChildProcess();

  std::ostream& requests();
  std::istream& replies();
  /// Whether a reply begins, or the child ends, within that time.
  bool is_heard_within(int milliseconds);

  struct Exit {
    int signal = 0;  ///< 0 if it exited by itself, with `status`
    int status = 0;
  };
  Exit wait();

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

/// The child's first call. Returns where its replies go; what it prints then goes to stderr.
std::ostream& connect_to_parent();

/// For a child that may hang: it dies of a signal once that much time has passed.
void die_after(unsigned seconds);
/// Likewise for the processor time that it has used. No crash then leaves a core file.
void limit_cpu_time(unsigned seconds);

}  // namespace nnrun
