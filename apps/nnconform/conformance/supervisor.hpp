#pragma once

#include "conformance/examiner.hpp"

namespace nnrun::conformance {

struct Supervision {
  /// Child processes; 0 runs the cases in this one, with no time limit.
  size_t workers = 1;
  /// The cases after that many failures are not run; 0 for no limit.
  size_t most_failures = 0;
  /// With which this program runs `work_for_supervisor`, on the same subject and cases.
  std::vector<std::string> worker_arguments;
  /// Hears of each result as soon as it is known.
  std::function<void(size_t index, const Result&)> on_result;
};

/// A result for each case. The first case runs alone, and the others only if the plugin loaded.
std::vector<Result> run_cases(const Subject& subject, std::span<const Case> cases,
                              const Supervision& supervision);

/// Examines the cases that the parent process assigns.
[[noreturn]] void work_for_supervisor(const Subject& subject, std::span<const Case> cases) noexcept;

}  // namespace nnrun::conformance
