#pragma once

#include "base/child_process.hpp"
#include "conformance/examiner.hpp"

namespace nnrun::conformance {

/// An Examiner in a child process. The parent must have no threads, since it forks.
class Worker {
 public:
  Worker(const Subject& subject, std::span<const Case> cases);

  void assign(const std::vector<size_t>& task) const;
  /// Readable when `receive` won't block.
  int socket() const { return child_.channel().socket; }
  /// Nothing if the child has died.
  std::optional<Finding> receive() const;
  /// Once it has died: how, in words.
  std::string cause_of_death();

 private:
  ChildProcess child_;
};

}  // namespace nnrun::conformance
