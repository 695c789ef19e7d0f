#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/schema.hpp"

// `data.on_above`, which adds on/off scores for a number.
namespace nnrun {

/// Refuses names that are no numeric target.
void check_thresholds(const DataSettings& settings, const Schema& schema);

/// For each target; NaN where it has none.
std::vector<double> thresholds_of(const Schema& schema,
                                  const std::map<std::string, double>& listed);

}  // namespace nnrun
