#pragma once

#include <span>
#include <string>

#include "train/model.hpp"

namespace nnrun::search {

struct Branch {
  std::string name;
  Ensemble ensemble;
  double weight = 0;
};

/// One network that has the branches side by side, and ends in the weighted sum of their numbers or
/// their classes' scores. So a blend predicts and exports as any model does. The branches have
/// one input, one output layer and as many members. The first gives the schema, and the precision
/// of networks with a state. Each branch feeds back its own outputs.
Ensemble merged(std::span<const Branch> branches);

}  // namespace nnrun::search
