#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/attempt.hpp"
#include "run/check/search.hpp"

namespace nnrun::checking {

struct Comparison {
  struct Entry {
    Attempt attempt;
    bool is_identical = true;  ///< To the first entry: in each epoch, the model and its metrics
    std::optional<Finding> finding;    ///< In exact math, for one that isn't
    std::optional<Distance> distance;  ///< For one that isn't, if both have a model
  };
  struct Absentee {
    std::string name, reason;
  };

  std::vector<Entry> entries;
  std::vector<Absentee> left_out;
  bool is_fast = false;

  bool is_identical() const;
  /// Fast math passes with any distance, but not if only some devices diverge.
  bool passes() const;
};

/// Trains the job on each of `backends`, such as "cpu" or "opencl:1", and holds the rest against
/// the first. With none given, it takes every device that can run the job, `reference` first.
Comparison compare(Job job, const std::vector<std::string>& backends, Observer& observer);

}  // namespace nnrun::checking
