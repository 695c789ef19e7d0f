#pragma once

#include <algorithm>
#include <vector>

#include "data/schema.hpp"
#include "nn/network.hpp"

namespace nnrun {

/// One or more networks of one shape on the same columns. Its prediction is their `MemberMean`.
struct Ensemble {
  Type type;
  Schema schema;
  Network network;
  std::vector<std::vector<double>> members;  ///< Each is the network's flat array
};

/// All that a prediction needs, and nothing of how it was trained.
struct Model {
  /// One for all targets, or one for each target of a regression, in their order. Those read the
  /// same columns and agree in their timing and feedback, but may differ in all else.
  std::vector<Ensemble> ensembles;

  std::vector<TargetColumn> targets() const {
    std::vector<TargetColumn> all;
    for (const Ensemble& ensemble : ensembles)
      all.insert(all.end(), ensemble.schema.targets.begin(), ensemble.schema.targets.end());
    return all;
  }
  /// Whether some ensemble has it.
  bool has_type(Type type) const {
    return std::ranges::count(ensembles, type, &Ensemble::type) > 0;
  }
};

}  // namespace nnrun
