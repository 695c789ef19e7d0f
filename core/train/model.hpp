#pragma once

#include <algorithm>
#include <vector>

#include "data/schema.hpp"
#include "nn/network.hpp"
#include "train/intervals.hpp"

namespace nnrun {

/// One or more networks of one shape on the same columns. Its prediction is their `MemberMean`.
struct Ensemble {
  Type type;
  Schema schema;
  Network network;
  std::vector<std::vector<double>> members;  ///< Each is the network's flat array
  bool shows_spread = true;                  ///< Of several members, beside their mean
  std::vector<Calibration> calibrations;     ///< For each numeric target, or none
  bool takes_median = false;                 ///< Of several members, in place of their mean
};

/// All that a prediction needs, and nothing of how it was trained.
struct Model {
  /// One for all targets, or one for each target, in their order. Those read the same columns and
  /// agree in their task, timing and feedback, but may differ in all else.
  std::vector<Ensemble> ensembles;

  std::vector<TargetColumn> targets() const {
    std::vector<TargetColumn> all;
    for (const Ensemble& ensemble : ensembles)
      all.insert(all.end(), ensemble.schema.targets.begin(), ensemble.schema.targets.end());
    return all;
  }
  /// Of the numbers that it predicts: the targets' names, or the classes' labels. With several
  /// columns of labels, each has its column's name and `_` in front.
  std::vector<std::string> output_names() const {
    std::vector<std::string> names;
    for (const Ensemble& ensemble : ensembles) {
      const Schema& schema = ensemble.schema;
      for (size_t output = 0; output < schema.output_width(); ++output)
        names.push_back(schema.output_name(output, ensembles.size() > 1));
    }
    return names;
  }
  /// Whether some ensemble has it.
  bool has_type(Type type) const {
    return std::ranges::count(ensembles, type, &Ensemble::type) > 0;
  }
};

}  // namespace nnrun
