#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "conformance/suite.hpp"

namespace nnrun::conformance {

/// What is tested, and how patiently.
struct Subject {
  std::string plugin;  ///< A name or a path.
  uint32_t device = 0;
  uint32_t threads = 0;
  /// For one program or check. Shrinking a failure stops after a quarter of it.
  std::chrono::duration<double> time_limit{120};
};

/// What an examiner says as it goes.
struct Finding {
  enum class Kind : uint8_t {
    final,
    provisional,  ///< A failure before it is shrunk; it stands if shrinking kills the process.
    broke,        ///< The cases couldn't run together, and have no results.
  };
  Kind kind = Kind::final;
  size_t index = 0;
  Result result;

  void serialize(auto& archive) { archive(kind, index, result); }
};

/// Runs cases in this process. It loads the plugin at the first case.
class Examiner {
 public:
  /// Returns whether to go on.
  using Listener = std::function<bool(const Finding&)>;

  Examiner(Subject subject, std::span<const Case> cases, Listener listener)
      : subject_(std::move(subject)), cases_(cases), tell_(std::move(listener)) {}

  /// `task` holds the index of one case, or those of several programs of one pack.
  void examine(const std::vector<size_t>& task);

 private:
  /// Nothing if the bench is ready.
  std::optional<Result> open_bench();
  void examine_programs(const std::vector<size_t>& task);
  /// Nothing if it passes.
  std::optional<Result> judge(const Trial& trial);
  Result smallest_failure(const Trial& trial, Result failure);
  bool finish(size_t index, Result result);

  Subject subject_;
  std::span<const Case> cases_;
  Listener tell_;
  std::optional<Bench> bench_;
  std::chrono::steady_clock::time_point clock_;
};

}  // namespace nnrun::conformance
