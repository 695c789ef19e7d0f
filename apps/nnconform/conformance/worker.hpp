#pragma once

#include <sys/types.h>

#include "conformance/examiner.hpp"

namespace nnrun::conformance {

/// An Examiner in a child process. The parent must have no threads, since it forks.
class Worker {
 public:
  Worker(const Subject& subject, std::span<const Case> cases);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Kills the child.
  ~Worker();

  void assign(const std::vector<size_t>& task) const;
  /// Readable when `receive` won't block.
  int socket() const { return socket_; }
  /// Nothing if the child has died.
  std::optional<Finding> receive() const;
  /// Once it has died: how, in words.
  std::string cause_of_death();

 private:
  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace nnrun::conformance
