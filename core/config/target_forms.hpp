#pragma once

#include <string>

#include "config/job.hpp"
#include "config/value.hpp"

namespace nnrun::form {

/// "auto", [low, high] for every target, or a table with such a pair for some.
struct Bounds {
  static TargetBounds read(const JobValue& value);
  static std::string write(const TargetBounds& bounds);
};

/// A number for every target, or a table with one for some.
struct Thresholds {
  static std::map<std::string, double> read(const JobValue& value);
  static std::string write(const std::map<std::string, double>& thresholds);
};

/// "balanced", a table of labels, or a table with one of those for some columns.
struct WeightsOfClasses {
  static ClassWeights read(const JobValue& value);
  static std::string write(const ClassWeights& weights);
};

}  // namespace nnrun::form
