#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/export/step.hpp"

namespace nnrun::exporting {

/// Numbers that lie side by side in an array of the exported code.
struct Place {
  std::string array;
  int64_t offset = 0;
};

/// Where the exported code keeps what a step reads.
struct StepPlaces {
  std::map<int32_t, Place> sources;        ///< By `Step::Source`, without the weights
  std::map<int64_t, std::string> tensors;  ///< By their offsets. A matrix has a row for each unit
  std::vector<std::string> memories;
};

/// The statements that write a step's predictions to `y`, and then move its memories on.
std::string forward_statements(const Ensemble& ensemble, const Step& step,
                               const StepPlaces& places);

}  // namespace nnrun::exporting
