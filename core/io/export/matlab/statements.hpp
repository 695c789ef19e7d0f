#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "io/export/step.hpp"

// The spelling of MATLAB.
namespace nnrun::exporting {

/// A column of numbers, in lines of that indent. With f32 they are the shortest that round to it.
std::string matlab_column(std::span<const double> values, Type type = Type::f64, size_t indent = 4);
/// "3:5" for three from 2, counted from 0.
std::string matlab_range(int64_t first, int64_t count);

/// A step's graph for many samples at once. A plain value is width x samples, and one with
/// positions is channels x across x down x samples.
struct MatlabStep {
  /// `sources` are the expressions of the step's views; in `whole_sequences` they have positions.
  /// The weights are the fields of `w` that `fields` gives by their offsets. The statements use
  /// `n`, the number of samples, and carry memory1, memory2...
  MatlabStep(const Step& step, const std::map<int32_t, std::string>& sources,
             const std::map<int64_t, std::string>& fields, bool whole_sequences = false);

  std::vector<std::string> statements;
  std::string outputs;
};

/// The definitions of those of its local functions that `code` calls.
std::string matlab_helpers(std::string_view code);

}  // namespace nnrun::exporting
