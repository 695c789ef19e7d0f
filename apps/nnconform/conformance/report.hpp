#pragma once

#include <string>
#include <vector>

#include "conformance/suite.hpp"

namespace nnrun::conformance {

/// What became of some cases on one device.
struct Report {
  std::string plugin;
  uint32_t device = 0;
  /// The command that builds the same cases for the same device.
  std::string command;
  std::vector<Case> cases;
  std::vector<Result> results;

  size_t count(Verdict verdict) const;
  /// Nothing failed, and something passed beside the loading of the plugin.
  bool passed() const;
  std::string replay(size_t index, const Result& result) const;
};

std::string failure_text(const Report& report, size_t index, const Result& result);
/// All but the failures, which are printed as they come.
std::string summary_text(const Report& report);
/// What the cases that didn't fail have to show.
std::string details_text(const Report& report);
std::string json_text(const std::vector<Report>& reports);
std::string junit_text(const std::vector<Report>& reports);

}  // namespace nnrun::conformance
