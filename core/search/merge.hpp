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
/// their classes' scores. So a blend predicts and exports as any model does. The branches are
/// chains on one input, with as many members; the first gives the schema.
Ensemble merged(std::span<const Branch> branches);

/// Multiplies the classes' scores.
void sharpen(Ensemble& ensemble, double factor);

}  // namespace nnrun::search
